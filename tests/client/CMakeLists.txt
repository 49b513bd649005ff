beliefnet_test(client_test
  SOURCES client_test.cc rows_test.cc training_stream_test.cc
  DEPS beliefnet::client beliefnet_server_rpc)

add_subdirectory(formats)
add_subdirectory(cli)
add_subdirectory(python)
