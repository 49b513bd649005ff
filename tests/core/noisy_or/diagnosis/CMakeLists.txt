beliefnet_test(diagnosis_test
  SOURCES accuracy_test.cc diagnosis_test.cc
  DEPS beliefnet_diagnosis_reference)
