#!/usr/bin/env bash
# Installs the dependencies, builds everything and runs the tests. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install_deps.sh build demo test package python
deploy/build.sh on
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
