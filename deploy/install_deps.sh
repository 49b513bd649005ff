#!/usr/bin/env bash
# Installs what beliefnet needs with apt. The package names are those of Debian 12.
# Usage: deploy/install_deps.sh [GROUP...]    Groups: build (the default), demo, test, lint,
# browser, package (for cpack), python (for tests written in Python) and pipelines (for tests/pipelines).
set -euo pipefail

packages=()
for group in "${@:-build}"; do
  case $group in
    build)
      packages+=(
        g++ cmake ninja-build pkg-config protobuf-compiler protobuf-compiler-grpc
        libabsl-dev libgrpc++-dev libprotobuf-dev libssl-dev
        libeigen3-dev libhwy-dev libicu-dev libxxhash-dev
        libsqlite3-dev libspdlog-dev prometheus-cpp-dev libcivetweb-dev civetweb
        libcli11-dev libcsv-dev libfast-float-dev libisal-dev libmimalloc-dev libsimdjson-dev
        libzstd-dev nlohmann-json3-dev
      ) ;;
    demo) packages+=(dict-foldoc) ;;
    test) packages+=(libgtest-dev libgmock-dev libopenblas-dev openssl time zlib1g-dev) ;;
    package) packages+=(dpkg-dev file) ;;
    pipelines) packages+=(systemd) ;;
    python)
      packages+=(
        git python3-grpcio python3-protobuf python3-sklearn python3-pytest python3-pip
        python3-setuptools python3-wheel
      ) ;;
    browser) packages+=(chromium) ;;
    lint) packages+=(clang-format clang-tidy git shellcheck) ;;
    *) echo "unknown group '$group'" >&2; exit 2 ;;
  esac
done

missing=()
for package in "${packages[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == *installed && $status != not-installed ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}"
