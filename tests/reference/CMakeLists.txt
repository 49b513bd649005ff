beliefnet_library(beliefnet_diagnosis_reference
  SOURCES diagnosis_cases.cc noisy_or_posterior.cc
  DEPS beliefnet_noisy_or_diagnosis)

beliefnet_library(beliefnet_sbn_reference SOURCES sbn_oracle.cc DEPS beliefnet_sbn)

beliefnet_library(beliefnet_noisy_or_reference
  SOURCES noisy_or_bound.cc planted_noisy_or.cc
  DEPS beliefnet_core)
