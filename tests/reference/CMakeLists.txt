beliefnet_library(beliefnet_diagnosis_reference
  SOURCES diagnosis_cases.cc noisy_or_posterior.cc
  DEPS beliefnet_noisy_or_diagnosis)
