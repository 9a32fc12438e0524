#!/usr/bin/env bash
# Starts Petri, runs one batch over two scripts, and stops: run.sh [PETRI]
set -euo pipefail

petri=${1:-petri}
here=$(dirname "$0")
unset "${!PETRI_@}" # so that the demo reaches no other server or database
PETRI_DATA_DIR=$(mktemp -d)
export PETRI_DATA_DIR

step() { printf '\n== %s\n' "$*"; }

step "Start a dispatcher, an executor, NATS and Postgres"
"$petri" serve --listen 127.0.0.1:0 --log-level warn &
server=$!
trap 'kill $server 2>/dev/null && wait $server; rm -rf "$PETRI_DATA_DIR"' EXIT
until [[ -f $PETRI_DATA_DIR/url ]]; do
  kill -0 $server 2>/dev/null || exit 1
  sleep 0.1
done
cat "$PETRI_DATA_DIR/url"

step "Push a script in JavaScript and a rule in JSONLogic"
"$petri" script push price "$here/price.js" >/dev/null
"$petri" script push shipping "$here/shipping.json" >/dev/null
"$petri" script list --json=false

step "Submit one batch over both. The third item fails, and the others do not"
batch=$("$petri" submit price "$here/batch.jsonl" --whole-items)
"$petri" batch results "$batch" --follow --json || [[ $? -eq 1 ]]

step "The failure waits for a replay"
"$petri" failures --json=false

step "What was billed"
"$petri" usage --json=false
