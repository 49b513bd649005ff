# Another project, which takes beliefnet from a git URL if given one and else from an installation.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(BELIEFNET_URL)
  include(FetchContent)
  FetchContent_Declare(beliefnet GIT_REPOSITORY ${BELIEFNET_URL} GIT_TAG main)
  FetchContent_MakeAvailable(beliefnet)
else()
  find_package(beliefnet 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE beliefnet::client)
