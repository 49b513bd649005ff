find_package(SQLite3 REQUIRED)

beliefnet_library(beliefnet_server_storage
  SOURCES data_directory.cc database.cc files.cc model_file.cc model_store.cc
  DEPS beliefnet_core absl::cleanup PkgConfig::xxhash SQLite::SQLite3)
