add_subdirectory(kernels)
add_subdirectory(noisy_or)
add_subdirectory(sbn)

beliefnet_test(core_test
  SOURCES base/base_test.cc data/rows_test.cc data/text_test.cc
  DEPS beliefnet_text)
