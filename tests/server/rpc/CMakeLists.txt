beliefnet_test(rpc_test
  SOURCES replica_test.cc security_test.cc services_test.cc train_stream_test.cc
  DEPS beliefnet_server_rpc beliefnet::client beliefnet_faulty_disk beliefnet_test_models)
