# find_package(beliefnet) defines beliefnet::client.
include(CMakeFindDependencyMacro)

find_dependency(Threads)
find_dependency(absl CONFIG)
# Current protobuf ships a CMake package; Debian 12's is found by CMake's own module.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/beliefnet-targets.cmake)
