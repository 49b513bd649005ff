beliefnet_library(beliefnet_test_models
  SOURCES test_models.cc
  DEPS beliefnet_server_model beliefnet_server_storage)

add_subdirectory(model)
add_subdirectory(storage)
add_subdirectory(hosting)
add_subdirectory(rpc)
