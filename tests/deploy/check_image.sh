#!/usr/bin/env bash
# Builds deploy/Dockerfile with buildah and runs the image: train, stop, start, query. It needs no
# daemon and no registry, but root, buildah, debootstrap, iproute2 and jq.
# Usage: check_image.sh [DIR [OPTION...]]
# DIR keeps the base and the layers for the next run. The options go to `buildah build`.
set -euo pipefail
cd "$(dirname "$0")/../.."

scratch=$(mktemp -d)
store=$(realpath -m "${1:-$scratch}")
buildah=(buildah --root "$store/images" --runroot "$store/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot
# The image listens on every address, so it runs in a network of its own that has only loopback.
network=beliefnet-image-$$
ip netns add "$network"
clean_up() {
  ip netns pids "$network" | xargs --no-run-if-empty kill -9
  ip netns delete "$network"
  "${buildah[@]}" rm --all >/dev/null
  rm -rf "$scratch"
}
trap clean_up EXIT
ip -n "$network" link set lo up

if ! "${buildah[@]}" inspect --type image localhost/base >/dev/null 2>&1; then
  [[ -d $store/base ]] || debootstrap --variant=minbase bookworm "$store/base"
  # As in Debian's slim image.
  rm -rf "$store"/base/{var/cache/apt/archives/*.deb,var/lib/apt/lists/*,usr/share/{doc,info,locale,man}/*}
  base=$("${buildah[@]}" from scratch)
  "${buildah[@]}" add --quiet "$base" "$store/base" /
  "${buildah[@]}" config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin "$base"
  "${buildah[@]}" commit --quiet "$base" localhost/base
fi
"${buildah[@]}" build --layers --format docker --pull-never --build-arg BASE=localhost/base \
  --file deploy/Dockerfile --tag localhost/beliefnet "${@:2}" .
"${buildah[@]}" images

setting() { "${buildah[@]}" inspect --type image localhost/beliefnet | jq -r ".Docker.config | $1"; }
mapfile -t command < <(setting '.Entrypoint[], .Cmd[]')
mapfile -t health_check < <(setting '.Healthcheck.Test[1:][]')

# buildah gives the container the image's volume.
container=$("${buildah[@]}" from --pull-never localhost/beliefnet)
root=$("${buildah[@]}" mount "$container")

run() { nsenter --net="/run/netns/$network" "${buildah[@]}" run "$container" -- "$@"; }
start() {
  run "${command[@]}" --insecure </dev/null &
  until run "${health_check[@]}" 2>/dev/null; do
    kill -0 $!
    sleep 0.5
  done
}
stop() {
  for process in $(ip netns pids "$network"); do
    [[ $(cat "/proc/$process/comm") != beliefnet-serve ]] || kill -TERM "$process"
  done
  wait $!
}
query() { run beliefnet infer tickets --server 127.0.0.1:50051 --present disk --json </dev/null; }
refused() { if "$@"; then echo "this should have failed: $*" >&2 && exit 1; fi; }

[[ $(run id -u) == 65532 ]]
refused run timeout --preserve-status 20 "${command[@]}"
refused run "${health_check[@]}"
start
for _ in {1..50}; do printf 'disk quota full\nlogin password reset\n'; done |
  run beliefnet train tickets - --format text --layers 2 --server 127.0.0.1:50051
before=$(query)
stop

start
after=$(query)
stop
[[ $before == *posteriors* && $after == "$before" ]]
# Nothing was written outside the volume, so the root can be read-only.
[[ -z $(find "$root" -xdev -user 65532 ! -path "$root/data" -print) ]]
echo "The image works: $after"
