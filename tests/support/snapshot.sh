#!/usr/bin/env bash
# Makes DIR a git repository of the sources as they stand, committed or not, on the branch main.
# Usage: snapshot.sh DIR
set -euo pipefail

mkdir "$1"
cd "$(dirname "$0")/../.."
cp -a .gitignore CMakeLists.txt client core deploy proto server "$1"
git -C "$1" init --quiet --initial-branch main
git -C "$1" add --all
git -C "$1" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
  commit --quiet --message Snapshot
