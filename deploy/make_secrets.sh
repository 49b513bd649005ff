#!/usr/bin/env bash
# Makes a private authority, a server certificate for a year, and a read and a write token.
# Usage: deploy/make_secrets.sh DIR [HOST...]    The certificate names localhost and each HOST.
set -euo pipefail

folder=${1:?usage: make_secrets.sh DIR [HOST...]}
shift
names=DNS:localhost,IP:127.0.0.1
for host in "$@"; do names+=,DNS:$host; done

# The folder keeps other users out, so the files can be readable by a container's own user.
mkdir -m 0700 "$folder"
cd "$folder"
key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
openssl req -x509 "${key[@]}" -days 365 -subj "/CN=beliefnet authority" -keyout ca.key -out ca.pem
openssl req -x509 "${key[@]}" -days 365 -subj /CN=beliefnet -keyout server.key -out server.pem \
  -CA ca.pem -CAkey ca.key -addext "subjectAltName=$names" -addext basicConstraints=CA:FALSE
rm ca.key
openssl rand -hex 32 >read-token
openssl rand -hex 32 >write-token
chmod 0644 ./*
