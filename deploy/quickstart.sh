#!/usr/bin/env bash
# Installs the dependencies, builds beliefnet, and shows it learning the topics of the Free On-line
# Dictionary of Computing through a server on loopback. BELIEFNET_PORT chooses the port.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install_deps.sh build demo
tests=off
! grep -qsi 'BELIEFNET_BUILD_TESTS:BOOL=on' build/CMakeCache.txt || tests=on
deploy/build.sh "$tests" beliefnet beliefnet-server
PATH=$PWD/build/bin:$PATH

work=$(mktemp -d)
address=127.0.0.1:${BELIEFNET_PORT:-50051}
beliefnet-server --listen "$address" --data-dir "$work/data" 2>"$work/server.log" &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"; rm -rf "$work"' EXIT

# One entry a line, without web addresses and dates; every twentieth is kept for testing.
zcat /usr/share/dictd/foldoc.dict.dz |
  sed -E 's/\(?(https?|ftp|news):[^ ]*//g; s/^ +\([0-9-]{10}\)$//' |
  awk -v train="$work/train.txt" -v test="$work/test.txt" '
    /^[^ ]/ { if (split(entry, words) >= 15) print entry > (++count % 20 ? train : test); entry = "" }
    { entry = entry " " $0 }'

# A port that is taken stops our server, and another program must not get the rows.
until grep -q '"ready"' "$work/server.log"; do
  kill -0 "$server" 2>/dev/null || { cat "$work/server.log" >&2; exit 1; }
  sleep 0.1
done

show() {
  printf '\n$ beliefnet %s\n' "${*//$work\//}"
  beliefnet "$@" --server "$address"
}
echo "A router forwards packets between networks using the TCP/IP protocol." >"$work/new.txt"
show train foldoc "$work/train.txt"
show topics foldoc | sed -n 1,32p
show evaluate foldoc "$work/test.txt"
show infer foldoc "$work/new.txt" --explain

printf '\nNext:\n  export PATH=%q:"%s"\n' "$PWD/build/bin" "\$PATH"
echo "  beliefnet train topics.bnet my-folder/"
