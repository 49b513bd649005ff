#!/usr/bin/env bash
# Builds the tree with Clang's sanitizers and runs the tests. Further arguments go to ctest.
#
#   tests/sanitize.sh address   ASan and UBSan on everything, in build-asan/, with the fuzzers
#   tests/sanitize.sh thread    TSan on core/, storage and hosting, in build-tsan/
#
# TSan leaves out what uses gRPC, whose packaged library it cannot see into. Both leave out the two
# tests that link the client library into a program without sanitizers.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  address)
    folder=build-asan sanitizers=address,undefined,fuzzer-no-link targets=(all) tests=.
    ;;
  thread)
    folder=build-tsan sanitizers=thread
    targets=(tests/core/all storage_test hosting_test) tests=tests/core
    ;;
  *)
    echo "usage: $0 address|thread [CTEST_ARGUMENT...]" >&2
    exit 2
    ;;
esac
shift

cmake -S . -B "$folder" -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS_SANITIZE="-O1 -DNDEBUG" \
  -DBELIEFNET_SANITIZE="$sanitizers"
cmake --build "$folder" --parallel "${JOBS:-$(nproc)}" --target "${targets[@]}"

export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS="halt_on_error=1 suppressions=$PWD/tests/tsan.supp"
run() {
  ctest --test-dir "$folder/$1" --output-on-failure --no-tests=error \
    --exclude-regex '^(install.package|docs.snippets)$' "${@:2}"
}
run "$tests" "$@"
if [[ $sanitizers == thread ]]; then
  run tests/server/storage "$@"
  run tests/server/hosting "$@"
fi
