beliefnet_library(beliefnet_server_storage
  SOURCES files.cc
  DEPS beliefnet_core absl::cleanup)
