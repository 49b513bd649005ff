find_package(SQLite3 REQUIRED)

beliefnet_library(beliefnet_faulty_disk SOURCES faulty_disk.cc DEPS SQLite::SQLite3)

beliefnet_test(storage_test
  SOURCES storage_test.cc
  DEPS beliefnet_server_storage beliefnet_faulty_disk)
