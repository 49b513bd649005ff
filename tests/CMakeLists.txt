find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Declares a test program: beliefnet_test(name SOURCES a_test.cc DEPS target). Test code is built
# without optimisation, which halves its build time; oracles that need speed go in reference/.
function(beliefnet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_DEPS} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0 ${BELIEFNET_WARNINGS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

# Declares a libFuzzer target: beliefnet_fuzzer(name SOURCES a_fuzzer.cc DEPS target). It is built
# when Clang is the compiler and BELIEFNET_SANITIZE includes fuzzer-no-link; in other builds it is
# only compiled, so that it cannot rot.
function(beliefnet_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  if(BELIEFNET_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(${name} ${arg_SOURCES})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  else()
    add_library(${name} OBJECT ${arg_SOURCES})
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE ${arg_DEPS})
endfunction()

set(BELIEFNET_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with gRPC, scikit-learn and pytest")

# Declares the pytest files of this folder as one test: beliefnet_pytest(name). They find the Python
# package installed and the programs on the path.
function(beliefnet_pytest name)
  add_test(NAME ${name} COMMAND ${BELIEFNET_PYTHON} -B -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment PYTHONPATH=set:${PROJECT_BINARY_DIR}/python/site
                  PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED python_package LABELS python
                       ENVIRONMENT_MODIFICATION "${environment}" TIMEOUT 1200)
endfunction()

add_subdirectory(reference)
add_subdirectory(core)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(system)
add_subdirectory(fuzz)
add_subdirectory(bench)
add_subdirectory(install)
add_subdirectory(docs)
add_subdirectory(fixtures)
