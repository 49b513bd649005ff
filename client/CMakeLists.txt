beliefnet_library(beliefnet_client
  SOURCES connection.cc model_calls.cc query_calls.cc rows.cc training_calls.cc training_stream.cc
  DEPS beliefnet_grpc absl::span absl::status absl::statusor absl::strings Threads::Threads)
target_include_directories(beliefnet_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(beliefnet_client INTERFACE cxx_std_20)
add_library(beliefnet::client ALIAS beliefnet_client)

if(NOT BELIEFNET_CLIENT_ONLY)
  add_subdirectory(formats)
  add_subdirectory(cli)
endif()
