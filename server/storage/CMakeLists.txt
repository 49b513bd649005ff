find_package(PkgConfig REQUIRED)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET GLOBAL sqlite3)

beliefnet_library(beliefnet_server_storage
  SOURCES data_directory.cc database.cc files.cc model_file.cc model_store.cc
  DEPS beliefnet_core absl::cleanup PkgConfig::xxhash PkgConfig::sqlite3)
