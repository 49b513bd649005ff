beliefnet_library(beliefnet_server_process SOURCES server_process.cc DEPS absl::status absl::strings)
target_compile_definitions(beliefnet_server_process
  PRIVATE BELIEFNET_SERVER_BINARY="$<TARGET_FILE:beliefnet-server>")
add_dependencies(beliefnet_server_process beliefnet-server)
