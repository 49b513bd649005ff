#!/usr/bin/env bash
# Installs the Python package twice, without fetching anything: into DIR/site from a wheel that is
# built from a source archive, and into DIR/from-git from a git URL. The two must agree.
# Usage: install.sh PYTHON DIR
set -euo pipefail

python=$1
rm -rf "$2"
mkdir -p "$2"
folder=$(cd "$2" && pwd)
"$(dirname "$0")/../../support/snapshot.sh" "$folder/repository"
options=(--quiet --no-index --no-deps --no-build-isolation --no-cache-dir)
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

cd "$folder/repository/client/python"
"$python" -c 'import sys, setuptools.build_meta as b; b.build_sdist(sys.argv[1])' "$folder" >/dev/null
cd "$folder"
"$python" -m pip wheel "${options[@]}" beliefnet-*.tar.gz
"$python" -m pip install "${options[@]}" --target site beliefnet-*.whl
"$python" -m pip install "${options[@]}" --target from-git \
  "git+file://$folder/repository#subdirectory=client/python"
diff --recursive --exclude __pycache__ site/beliefnet from-git/beliefnet
PYTHONPATH=from-git "$python" -c 'import beliefnet; beliefnet.v1.Model(name="models/a")'
