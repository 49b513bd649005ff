# The graph and variational inference, which learning and diagnosis share.
beliefnet_library(beliefnet_noisy_or_graph
  SOURCES
    graph.cc
  DEPS beliefnet_core hwy::hwy)

add_subdirectory(diagnosis)
