# The graph and variational inference, which learning and diagnosis share.
beliefnet_library(beliefnet_noisy_or_graph
  SOURCES
    ascent.cc
    graph.cc
    local_graph.cc
    mean_field.cc
    parameters.cc
  DEPS beliefnet_core absl::inlined_vector hwy::hwy)

add_subdirectory(diagnosis)
