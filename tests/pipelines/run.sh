#!/usr/bin/env bash
# Runs the tests that need conda-forge: Kafka, Spark, the deployment files, the pages of the manual
# that use them, and the Python client on current libraries. It needs micromamba and build/bin.
# Arguments replace the list of tests for pytest. BELIEFNET_PIPELINES_ENV moves the environment.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install_deps.sh pipelines
prefix=${BELIEFNET_PIPELINES_ENV:-$PWD/build/pipelines-env}
if ! cmp --silent tests/pipelines/environment.yml "$prefix/environment.yml"; then
  micromamba create --yes --quiet --prefix "$prefix" --file tests/pipelines/environment.yml
  cp tests/pipelines/environment.yml "$prefix"
fi
export PATH=$PWD/build/bin:$prefix/bin:$PATH JAVA_HOME=$prefix/lib/jvm

# conda-forge has no promtool, and installing Debian's package would start a Prometheus.
if ! command -v promtool >/dev/null; then
  (
    cd "$prefix"
    apt-get download -qq prometheus
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x -C bin --strip-components 3 ./usr/bin/promtool
    rm prometheus_*.deb
  )
fi

tests/client/python/install.sh python build/pipelines-python
export PYTHONPATH=$PWD/build/pipelines-python/site BELIEFNET_SKIP_NOTHING=1
(($# > 0)) || set -- tests/client/python tests/deploy tests/docs tests/pipelines
python -B -m pytest -q "$@"
