#!/usr/bin/env bash
# Runs govulncheck on the Go code and Grype on an SBOM, and fails if either finds
# something: scan.sh SBOM. With GO_VULN_DB and GRYPE_DB set, it uses no network.
set -euo pipefail

export GRYPE_CHECK_FOR_APP_UPDATE=false
govulncheck=(govulncheck)
if [[ -n ${GO_VULN_DB:-} ]]; then
	govulncheck+=(-db "file://$(cd "$GO_VULN_DB" && pwd)")
fi
if [[ -n ${GRYPE_DB:-} ]]; then
	# A cache of its own leaves the user's database alone.
	GRYPE_DB_CACHE_DIR=$(mktemp -d)
	trap 'rm -rf "$GRYPE_DB_CACHE_DIR"' EXIT
	export GRYPE_DB_CACHE_DIR GRYPE_DB_AUTO_UPDATE=false
	grype db import "$GRYPE_DB"
fi

status=0
"${govulncheck[@]}" ./cmd/petri || status=1
grype --only-fixed --fail-on medium "sbom:$1" || status=1
exit $status
