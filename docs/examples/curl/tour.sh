#!/usr/bin/env bash
# A tour of the HTTP API. It needs PETRI_URL and PETRI_API_KEY.
set -euo pipefail

call() { # method, path, and any more of curl's arguments
	curl --silent --show-error --fail-with-body -H "Authorization: Bearer $PETRI_API_KEY" -X "$1" "$PETRI_URL$2" "${@:3}"
}

# Two versions of a script, and a release that pins the first.
first=$(call PUT /v1/scripts/tour -d '{"language": "javascript", "source": "return {cents: json.qty * 450}"}' |
	sed -E 's/.*"version":([0-9]+).*/\1/')
call PUT /v1/scripts/tour -d '{"language": "javascript", "source": "return {cents: json.qty * 500}"}'
call PUT "/v1/releases/tour-$first" -d '{"scripts": {"tour": '"$first"'}}'

# One item, answered at once.
call POST /v1/scripts/tour/run -d '{"data": {"qty": 1}}'

# A batch that runs both versions. Its last item fails alone.
call POST '/v1/batches?wait=true&script=tour' -H 'Content-Type: application/x-ndjson' --data-binary @- <<ITEMS
{"id": "old", "release": "tour-$first", "data": {"qty": 2}}
{"id": "new", "data": {"qty": 2}}
{"id": "broken", "data": null}
ITEMS

call GET '/v1/failures?script=tour'
call GET '/v1/usage?script=tour&format=csv'
