find_package(nlohmann_json CONFIG REQUIRED)

beliefnet_test(cli_test
  SOURCES case_log_test.cc formats_test.cc query_test.cc remote_test.cc shell.cc train_test.cc training_plan_test.cc
  DEPS beliefnet_server_process beliefnet_training_plan nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE BELIEFNET_BINARY_DIR="$<TARGET_FILE_DIR:beliefnet>")
add_dependencies(cli_test beliefnet)
