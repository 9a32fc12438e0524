#!/usr/bin/env bash
# Runs all six languages from a release archive, as a user who is not root, in a
# network namespace that has only loopback. Usage, as root: offline.sh ARCHIVE
set -euo pipefail

[[ $EUID -eq 0 ]] || { echo "only root can make the network namespace" >&2; exit 2; }
. "$(dirname "$0")/stranger.sh"

tar -xzf "$1" -C "$home" --strip-components 1
cp "$root"/test/workloads/scripts/sum.{json,js,ts,py,R} "$home"
(cd "$root" && GOOS=wasip1 GOARCH=wasm go build -o "$home/sum.wasm" ./test/workloads/sum)
webr=$(cd "$home" && npm pack --silent webr@0.6.1)

as_stranger ./petri runtime install r --from "$webr"
as_stranger ./main-job.sh ./petri
