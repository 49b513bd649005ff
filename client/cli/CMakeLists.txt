find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(READ report.html report_page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.html)
configure_file(report_page.h.in generated/client/cli/report_page.h @ONLY)

# The policy stands alone so that it is tested without a server.
beliefnet_library(beliefnet_training_plan SOURCES training_plan.cc)

set(commands apply checkpoint checkpoints create delete download edit evaluate export infer list
             neighbours offsets pin report rollback sample set show statistics tokenize topics train
             update upload)
list(TRANSFORM commands REPLACE ".+" "commands/\\0.cc")
add_executable(beliefnet ${commands}
  command_line.cc feature_map.cc file_lock.cc input.cc interruption.cc json.cc main.cc
  model_flags.cc model_setup.cc model_summary.cc node_matcher.cc node_names.cc output.cc
  posterior_printer.cc proto_fields.cc report_examples.cc session.cc table.cc training_input.cc
  training_passes.cc training_run.cc)
target_include_directories(beliefnet PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(beliefnet PRIVATE
  beliefnet::client beliefnet_formats beliefnet_server_rpc beliefnet_training_plan
  absl::str_format absl::time CLI11::CLI11 nlohmann_json::nlohmann_json)
# Rows of tokens, and graphs, are millions of small strings, which mimalloc serves faster than the
# C library does. The server goes without: its threads come and go, and mimalloc then holds more.
if(NOT BELIEFNET_SANITIZE)
  find_package(mimalloc CONFIG REQUIRED)
  target_link_libraries(beliefnet PRIVATE mimalloc)
endif()
target_compile_definitions(beliefnet PRIVATE BELIEFNET_VERSION="${PROJECT_VERSION}")
target_compile_options(beliefnet PRIVATE ${BELIEFNET_WARNINGS})
# It runs once, and optimising it takes half a minute.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS -O0)
