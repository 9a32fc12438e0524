#!/usr/bin/env bash
# Runs deploy/scan.sh on made-up databases: scan.sh SBOM. It must pass when their
# faults are fixed in what Petri has, and name each fault when they are not.
set -euo pipefail

here=$(dirname "$0")
sbom=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GO_VULN_DB=$work/go GRYPE_DB=$work/grype.db

# scan STATUS GO_FIXED_IN SBOM_FIXED_IN
scan() {
	rm -rf "${work:?}"/*
	mkdir -p "$GO_VULN_DB"
	sed "s/FIXED_IN/$2/" "$here/testdata/GO-0000-0001.json" >"$GO_VULN_DB/GO-0000-0001.json"
	sqlite3 -bail -cmd ".parameter set :sbom '$sbom'" -cmd ".parameter set :fixed_in \"'$3'\"" "$GRYPE_DB" <"$here/testdata/grype.sql"
	local status=0
	"$here/../../deploy/scan.sh" "$sbom" >"$work/report" 2>&1 || status=$?
	[[ $status -eq $1 ]] || fail "the status is $status, not $1"
}

fail() {
	cat "$work/report"
	echo "FAIL: $1" >&2
	exit 1
}

scan 0 0.0.1 present
echo "ok: the scan passes when nothing is affected"

scan 1 1.999.0 present
grep -q 'calls wazero.NewRuntimeWithConfig' "$work/report" || fail "govulncheck found no call"
echo "ok: govulncheck fails the scan"

scan 1 0.0.1 later
for name in $(jq -r '.components[].name' "$sbom"); do
	grep -q "^$name .* MADE-UP-" "$work/report" || fail "Grype did not match $name"
done
echo "ok: Grype fails the scan, and matches all $(jq '.components | length' "$sbom") components"
