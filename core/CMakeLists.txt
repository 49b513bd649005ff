find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_compile_options($<$<CONFIG:Release>:-O3> -fno-math-errno)

beliefnet_library(beliefnet_core
  SOURCES
    base/byte_codec.cc
    base/thread_pool.cc
    cycle.cc
    data/held_out_split.cc
    data/node_error.cc
    data/row_batch.cc
    query.cc
  DEPS
    absl::cord absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::status absl::statusor
    absl::str_format absl::strings Threads::Threads)

# Names and tokens, which the learners never see.
beliefnet_library(beliefnet_text
  SOURCES
    data/cause_names.cc
    data/coherence.cc
    data/feature_counts.cc
    data/token_admission.cc
    data/tokenizer.cc
    data/vocabulary.cc
  DEPS beliefnet_core ICU::uc PkgConfig::xxhash)

add_subdirectory(kernels)
add_subdirectory(noisy_or)
add_subdirectory(sbn)
