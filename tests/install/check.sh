#!/usr/bin/env bash
# Builds consumer/ outside the checkout, and has it train and query a server.
# Usage: check.sh BUILD_DIR package    against the unpacked .deb, whose programs it also runs
#        check.sh BUILD_DIR source     through FetchContent, with the server's libraries hidden
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch"

case $2 in
  package)
    cpack --config "$build/CPackConfig.cmake" -B "$scratch"
    dpkg-deb --field beliefnet_*.deb Depends | grep libgrpc
    dpkg-deb --extract beliefnet_*.deb root
    protoc -I root/usr/include -o /dev/null root/usr/include/beliefnet/v1/*_service.proto
    programs=$scratch/root/usr/bin
    options=(-DCMAKE_PREFIX_PATH="$scratch/root/usr")
    ;;
  source)
    "$here/../support/snapshot.sh" "$scratch/repository"
    programs=$build/bin
    options=(-DBELIEFNET_URL="file://$scratch/repository" --no-warn-unused-cli
      -DCMAKE_DISABLE_FIND_PACKAGE_{Eigen3,hwy,ICU,SQLite3}"=ON")
    ;;
  *) echo "unknown route '$2': use package or source" >&2; exit 2 ;;
esac

cp -r "$here/consumer" .
cmake -S consumer -B consumer/build -G Ninja "${options[@]}" --log-level=WARNING
cmake --build consumer/build --parallel 2

address=unix:$scratch/socket
"$programs/beliefnet-server" --in-memory --listen "$address" &
until "$programs/beliefnet-server" --check-health "$address" 2>/dev/null; do
  kill -0 $!
  sleep 0.1
done
cause=$(consumer/build/consumer "$address")
"$programs/beliefnet" topics tickets --server "$address" --json >topics.json
grep -F "\"$cause\"" topics.json
