# What builds beliefnet, from conda-forge, for systems other than Debian and Ubuntu. The command
# line also needs libcsv, which conda-forge lacks: take that from the system's package manager.
#   micromamba create -f deploy/environment.yml && micromamba activate beliefnet
# docs/deployment.md has the commands that follow.
name: beliefnet
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  # The client library.
  - libabseil
  - libgrpc
  - libprotobuf
  # The server.
  - eigen
  - icu
  - libhwy
  - libsqlite
  - openssl
  - prometheus-cpp
  - spdlog
  - xxhash
  # The command line.
  - cli11
  - fast_float
  - isa-l
  - mimalloc
  - nlohmann_json
  - simdjson
  - zstd
  # The tests.
  - benchmark
  - gmock
  - gtest
  - openblas
  - zlib
