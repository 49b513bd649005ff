add_subdirectory(diagnosis)

beliefnet_test(noisy_or_test
  SOURCES bound_test.cc learner_test.cc propagation_test.cc structure_test.cc
  DEPS beliefnet_diagnosis_reference beliefnet_noisy_or beliefnet_noisy_or_reference)
