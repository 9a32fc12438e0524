#!/usr/bin/env bash
# Runs all six languages from a release archive, as a user who is not root, in a
# network namespace that has only loopback. Usage, as root: offline.sh ARCHIVE
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)

if [ "${1:-}" = --inside ]; then
	cd "$HOME"
	petri=$(echo "$HOME"/petri-*/petri)
	"$petri" runtime install r --from webr-*.tgz
	"$petri" serve 2>serve.log &
	trap 'kill $!; wait' EXIT
	until grep -q 'Petri is ready' serve.log; do
		kill -0 $!
		sleep 0.2
	done
	for script in sum.*; do
		"$petri" script push sum "$script" >/dev/null
		echo '{"a":20,"b":22}' | "$petri" submit sum --wait 2>/dev/null | grep -E '"output":(\{"sum":)?42\b' | sed "s/^/$script /"
	done
	exit
fi

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
tar -xzf "$1" -C "$home"
cp "$0" "$root"/test/workloads/scripts/sum.{json,js,ts,py,R} "$home"
(cd "$root" && GOOS=wasip1 GOARCH=wasm go build -o "$home/sum.wasm" ./test/workloads/sum)
(cd "$home" && npm pack --silent webr@0.6.1 >/dev/null)
chown -R nobody "$home"

# shellcheck disable=SC2016 # the inner shell expands these
unshare --net sh -c 'ip link set lo up && exec setpriv --reuid nobody --regid nogroup --clear-groups \
	env -i HOME="$0" PATH=/usr/bin:/bin bash "$0/offline.sh" --inside' "$home"
