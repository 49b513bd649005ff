#!/usr/bin/env bash
# Configures build/ if that has not been done, and builds the given targets or else everything.
# Usage: deploy/build.sh on|off [TARGET...]    The first word says whether to include the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

generator=(-G Ninja)
[[ ! -f build/CMakeCache.txt ]] || generator=()
cmake -S . -B build "${generator[@]}" -DBELIEFNET_BUILD_TESTS="$1" --log-level=WARNING
shift
cmake --build build --parallel "$(nproc)" ${1:+--target "$@"}
