beliefnet_library(beliefnet_faulty_disk SOURCES faulty_disk.cc DEPS PkgConfig::sqlite3)

beliefnet_test(storage_test
  SOURCES storage_test.cc
  DEPS beliefnet_server_storage beliefnet_faulty_disk)
