#!/usr/bin/env bash
# Runs libFuzzer targets from build-asan/, which `tests/sanitize.sh address` builds.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]
#
# By default: ten minutes each of request and model_file. The other targets are the readers, such
# as svmlight or csv. Corpora and findings stay in build-asan/fuzz/. To repeat a finding, give its
# file to the fuzzer; BELIEFNET_FUZZ_PRINT=1 then prints the requests.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(request model_file)

export UBSAN_OPTIONS=print_stacktrace=1
for target in "${targets[@]}"; do
  corpus=build-asan/fuzz/$target.corpus
  mkdir -p "$corpus"
  case $target in
    request) options=(-max_len=256 -len_control=0) ;;
    model_file)
      cp tests/fixtures/format-*/*.model "$corpus"
      options=()
      ;;
    *)
      # A reader's first byte chooses its options, and 0 chooses none.
      for sample in tests/fuzz/samples/*; do
        { printf '\0' && cat "$sample"; } >"$corpus/${sample##*/}"
      done
      { printf '\0' && gzip <tests/fuzz/samples/rows.svm; } >"$corpus/rows.svm.gz"
      options=(-dict=tests/fuzz/formats.dict -max_len=1024)
      ;;
  esac
  # With this many edges, the entropic schedule would take most of the time.
  "build-asan/fuzz/${target}_fuzzer" "$corpus" "${options[@]}" -max_total_time="$seconds" \
    -entropic=0 -timeout=60 -print_final_stats=1 -artifact_prefix="build-asan/fuzz/$target."
done
