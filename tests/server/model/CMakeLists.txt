beliefnet_test(model_test
  SOURCES graph_edit_test.cc model_state_test.cc queries_test.cc training_loop_test.cc
  DEPS beliefnet_server_model)
