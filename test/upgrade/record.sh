#!/usr/bin/env bash
# Fills a database with made-up data through a release's binary, and saves it in
# testdata/NAME with what that release answered: record.sh PETRI NAME
# It needs curl, jq and pg_dump.
set -euo pipefail

binary=$(realpath "$1")
out=$(realpath "$(dirname "$0")")/testdata/$2
unset "${!PETRI_@}"
work=$(mktemp -d)
export PETRI_DATA_DIR=$work/data
cd "$work"

petri() { "$binary" "$@"; }

start() {
	"$binary" serve --listen 127.0.0.1:0 "$@" 2>serve.log &
	server=$!
	until grep -q 'Petri is ready' serve.log; do
		kill -0 $server
		sleep 0.1
	done
	url=$(cat data/url)
}

stop() { kill $server && wait $server; }

# call METHOD PATH [BODY [IDEMPOTENCY_KEY]] prints the answer, and leaves its status in a file.
call() {
	printf %s "${3:-}" >body
	curl --silent --show-error --request "$1" "$url$2" --header "Authorization: Bearer $key" \
		--header "Idempotency-Key: ${4:-}" --data-binary @body --output answer --write-out '%{http_code}' >status
	cat answer
}

# record makes a call, and prints it with as much of its answer as $keep passes.
record() {
	call "$@" | $keep >kept
	jq -nc --arg key "$key" --arg route "$1 $2" --rawfile body body --arg idempotency_key "${4:-}" \
		--slurpfile status status --rawfile answer kept '{$key, $route, $body, $idempotency_key, status: $status[0], $answer}'
}

# repeatable leaves out what differs from one run to the next.
repeatable() {
	jq -c 'del(select(.state).id, .batch) | walk(if type == "object" then
		del(.code_ms, ."automation.code_ms", .fuel, .message, .stack, .now, .runtimes, .created_at, .finished_at, .days) else . end)'
}

push() { # name, extension, source, flags
	printf %s "$3" >"script.$2"
	petri script push "$1" "script.$2" "${@:4}" >/dev/null
}

submit() { call POST "/v1/batches?$1" "${@:2}" | jq -er .id; }

items() { jq -nc "{items: [$1]}"; }

start
trap 'stop; rm -rf "$work"' EXIT
petri tenant create acme --concurrency 3 --max-timeout 20s --backlog 50000 --monthly-code-ms 3600000 --allow-host 127.0.0.1 >/dev/null
key=$(petri key create --tenant acme | jq -r .secret)
submit_key=$(petri key create --tenant acme --scope submit | jq -r .secret)
revoked_key=$(petri key create --tenant acme --id revoked | jq -r .secret)
petri key revoke revoked >/dev/null
petri key create --tenant acme --signing --id pipeline | jq -j .secret >signing-secret
export PETRI_API_KEY=$key

push price js 'console.log("qty", json.qty); return {cents: json.lines.length * ctx.cents, at: Date.now(), lot: Math.floor(Math.random() * 1000)}'
petri release create spring price >/dev/null
push price js 'if (!json) throw new Error("no order"); return {cents: (json.lines ?? []).length * 2, ctx, at: Date.now(), lot: Math.floor(Math.random() * 1000)}' \
	--timeout 2s --memory 64MiB
push echo json '{"var": ""}'
push size ts 'const text: string = json; if (ctx.refuse) throw new Error("refused"); return text.length'
push rates js 'return (await fetch(json)).status' --allow-host 127.0.0.1
push retired json '"old"'
petri script archive retired >/dev/null
base64 -d <<<AGFzbQEAAAABBAFgAAADAgEABQMBAAEHEwIGbWVtb3J5AgAGX3N0YXJ0AAAKBAECAAs= >idle.wasm
petri script push idle idle.wasm >/dev/null

orders=$(items '(range(2100) | {id: "order-\(.)", script: "price", release: "spring", context: {cents: 450},
		data: (if . % 700 == 5 then null elif . % 700 == 6 then {} else {qty: ., lines: [1, 2]} end)}),
	{id: 7, script: "absent", data: 1}, {script: "price"}, {script: "idle", data: 1}')
finished=$(submit 'wait=true&now=2030-01-31T12:00:00Z' "$orders" night-1)
replayed=$(call POST "/v1/batches/$finished/replay" '{"latest": true, "wait": true}' | jq -er .id)
odd=$(submit wait=true '{"items": [{"script": "echo", "data": ["\u0000 é 😀", 123456789012345678901234567890, 1.50]},
	{"script": "echo", "device": "left", "upstream": [{"name": "Scan", "kind": "protocol", "device_outputs": {"left": 0.7}}]}]}')
large=$(submit wait=true "$(items '{data: ("petri " * 200000)} + ({script: "echo"}, {script: "size", context: {refuse: true}})')")
fetched=$(submit wait=true "$(items "{script: \"rates\", data: (\"$url/healthz?day=1\", \"http://rates.example/\")}")")
single=$(call POST /v1/scripts/price/run '{"data": null}' | jq -er .batch)
push size ts 'return (json as string).length'
key=$(cat data/api-key)
PETRI_API_KEY=$key push price json '"another tenant"'
call POST /v1/scripts/price/run '{"data": 1}' >/dev/null
key=$PETRI_API_KEY

# Without JavaScript, its items wait. With the executor paused, a task stays published.
stop
start --languages jsonlogic
cancelled=$(submit '' "$(items '{script: "price", data: {lines: [1]}}')")
call POST "/v1/batches/$cancelled/cancel" >/dev/null
half_done=$(submit '' "$(items '(range(5) | {script: "echo", data: .}), (range(2100) | {id: ., script: "price", data: {lines: [.]}})')")
call GET "/v1/batches/$half_done/results?follow=true&limit=5" >/dev/null
queued_replay=$(call POST "/v1/batches/$cancelled/replay" '{}' | jq -er .id)
executor=$(jq 'select(.message == "executor started").pid' serve.log)
kill -STOP "$executor"
published=$(submit '' "$(items '{script: "echo", data: range(3)}')")
pg_dump --no-owner --inserts "$(cat data/postgres/url)" | grep -v '^\\\(un\)\?restrict ' >database.sql

keep="cat"
{
	for path in scripts 'scripts?archived=true' scripts/{price,echo,size,rates,retired,idle}{,/versions} 'scripts/price?version=1' \
		releases batches failures "failures?batch="{"$finished","$replayed"} usage audit "batches/$finished/items/"{5,2099,2100,2101} \
		"batches/$odd/items/1" "batches/$large/items/1" "batches/$half_done/items/2104"; do
		record GET "/v1/$path"
	done
	for batch in $finished $replayed $odd $large $fetched $single $cancelled $half_done $queued_replay $published; do
		for part in '' /results /items/0; do record GET "/v1/batches/$batch$part"; done
	done
	record POST '/v1/batches?wait=true&now=2030-01-31T12:00:00Z' "$orders" night-1
	key=$(cat data/api-key) record GET /v1/batches
	key=$(cat data/api-key) record GET /v1/scripts/price
	keep="jq -c del(.month_code_ms)" key=$submit_key record GET /v1/account
	keep="jq -c {status}" key=$revoked_key record GET /v1/account
} >stored.jsonl

kill -CONT "$executor"
stop
start
keep=repeatable
{
	for batch in $half_done $queued_replay $published; do record GET "/v1/batches/$batch/results?follow=true"; done
	record POST "/v1/batches/$finished/replay" '{"wait": true}'
	record POST "/v1/batches/$large/replay" '{"latest": true, "wait": true}'
	record POST /v1/replays '{"script": "price", "latest": true, "wait": true}'
	record POST '/v1/scripts/price/compare' "$(jq -nc --arg batch "$half_done" --rawfile source <(petri script show price --source) \
		'{language: "javascript", $source, $batch, items: 10}')" | jq -c '.answer |= (fromjson | {items, unchanged} | tojson)'
	record PUT /v1/scripts/retired '{"language": "jsonlogic", "source": "\"new\""}'
	record POST /v1/scripts/retired/run '{"data": 1}'
	record GET /v1/usage
} >continued.jsonl

mkdir -p "$out"
cp signing-secret "$out"
for file in database.sql stored.jsonl continued.jsonl; do gzip -9n <$file >"$out/$file.gz"; done
