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

# With these checks in its vector code, the compiler takes many minutes over it.
if(BELIEFNET_SANITIZE MATCHES "fuzzer-no-link")
  set_source_files_properties(chains.cc PROPERTIES
                              COMPILE_OPTIONS -fno-sanitize=undefined,fuzzer-no-link)
endif()
