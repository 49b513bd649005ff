beliefnet_test(hosting_test
  SOURCES fault_test.cc history_test.cc threads_test.cc training_test.cc
  DEPS beliefnet_server_hosting beliefnet_faulty_disk beliefnet_test_models)
