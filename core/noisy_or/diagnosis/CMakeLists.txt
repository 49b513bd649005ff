beliefnet_library(beliefnet_noisy_or_diagnosis
  SOURCES
    annealing.cc
    background.cc
    chains.cc
    diagnosis.cc
    draws.cc
    exact.cc
    explanation.cc
    jumps.cc
    plan.cc
    prediction.cc
    problem.cc
    reduction.cc
    row_solver.cc
    sampler.cc
    simulation.cc
  DEPS beliefnet_noisy_or_graph absl::cord hwy::hwy)

# Optimising its instrumented vector code takes the compiler minutes.
if(BELIEFNET_SANITIZE)
  set_source_files_properties(chains.cc PROPERTIES COMPILE_OPTIONS -O0)
endif()
