find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# Logging, metrics and reflection are linked here alone, so an embedded server does not load them.
add_executable(beliefnet-server flags.cc log.cc main.cc telemetry.cc)
target_link_libraries(beliefnet-server PRIVATE
  beliefnet_server_rpc beliefnet_grpc_reflection CLI11::CLI11 nlohmann_json::nlohmann_json
  prometheus-cpp::pull spdlog::spdlog)
target_compile_definitions(beliefnet-server PRIVATE BELIEFNET_VERSION="${PROJECT_VERSION}")
target_compile_options(beliefnet-server PRIVATE ${BELIEFNET_WARNINGS})
# It runs once, and optimising it takes half a minute.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)
