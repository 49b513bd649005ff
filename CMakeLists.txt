cmake_minimum_required(VERSION 3.22)
project(beliefnet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Learns the hidden causes behind streams of sparse data")

# A project that includes this one wants the client library.
string(COMPARE NOTEQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" included)
option(BELIEFNET_CLIENT_ONLY "Build only the client library, which needs gRPC alone" ${included})
option(BELIEFNET_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(BELIEFNET_SANITIZE "" CACHE STRING "Value of -fsanitize, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # Only core/ gains from -O3, and asks for it. No -march: kernels pick their instruction set at
  # run time, and Eigen objects must not cross between files built for different ones.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(BELIEFNET_WARNINGS -Wall -Wextra -Wno-missing-field-initializers)

if(BELIEFNET_SANITIZE)
  add_compile_options(-fsanitize=${BELIEFNET_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${BELIEFNET_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)

# Declares an internal static library: beliefnet_library(name SOURCES a.cc DEPS target).
function(beliefnet_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${beliefnet_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC ${arg_DEPS})
  target_compile_options(${name} PRIVATE ${BELIEFNET_WARNINGS})
endfunction()

add_subdirectory(proto)
if(NOT BELIEFNET_CLIENT_ONLY)
  add_subdirectory(core)
  add_subdirectory(server)
endif()
add_subdirectory(client)
if(PROJECT_IS_TOP_LEVEL)
  include(deploy/cmake/install.cmake)
endif()

if(BELIEFNET_BUILD_TESTS AND NOT BELIEFNET_CLIENT_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
