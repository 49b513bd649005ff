beliefnet_library(beliefnet_dense_kernels
  SOURCES activations.cc adam_step.cc gibbs_sweep.cc row_sums.cc
  DEPS hwy::hwy)
# These kernels keep arrays of vectors, which targets with vectors of unknown size do not allow.
target_compile_definitions(beliefnet_dense_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
