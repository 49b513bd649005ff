beliefnet_test(sbn_test
  SOURCES learner_test.cc model_test.cc polya_gamma_test.cc
  DEPS beliefnet_sbn_reference)
