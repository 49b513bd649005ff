beliefnet_library(beliefnet_server_process SOURCES server_process.cc DEPS absl::status absl::strings)
target_compile_definitions(beliefnet_server_process
  PRIVATE BELIEFNET_SERVER_BINARY="$<TARGET_FILE:beliefnet-server>")
add_dependencies(beliefnet_server_process beliefnet-server)

find_package(nlohmann_json CONFIG REQUIRED)
beliefnet_test(system_test
  SOURCES crash_test.cc endless_stream_test.cc lifecycle_test.cc soak_test.cc
  DEPS beliefnet_server_process beliefnet::client beliefnet_test_models nlohmann_json::nlohmann_json)
target_compile_definitions(system_test PRIVATE BELIEFNET_SANITIZE="${BELIEFNET_SANITIZE}")
