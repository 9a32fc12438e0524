#!/usr/bin/env bash
# Runs each script sum.* of this directory, alone and on a new server: main-job.sh PETRI
set -euo pipefail

petri=$1
PETRI_DATA_DIR=$(mktemp -d "$PWD/data.XXXXXX")
export PETRI_DATA_DIR

"$petri" serve --listen 127.0.0.1:0 --log-level warn &
server=$!
trap 'kill $server; wait $server' EXIT
until [[ -f $PETRI_DATA_DIR/url ]]; do
	kill -0 $server
	sleep 0.2
done

add() { echo '{"a":20,"b":22}' | "$petri" "$@" | grep -E '"output":(\{"sum":)?42[,}]' >/dev/null; }

for script in sum.*; do
	add run "$script"
	"$petri" script push sum "$script" >/dev/null
	add submit sum --wait
	echo "ok: $(id -un) ran $script with $petri, alone and on a server"
done
