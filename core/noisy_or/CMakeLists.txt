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

beliefnet_library(beliefnet_noisy_or
  SOURCES
    counts.cc
    editing.cc
    family.cc
    given_values.cc
    learner.cc
    likeness.cc
    loops.cc
    maximization.cc
    model.cc
    statistics.cc
    structure/births.cc
    structure/edge_search.cc
    structure/growth.cc
    structure/nursery.cc
    structure/pruning.cc
    structure/review.cc
    structure/splits.cc
    structure/window.cc
    summaries.cc
    traces.cc
    training_state.cc
  DEPS beliefnet_noisy_or_diagnosis absl::btree)
