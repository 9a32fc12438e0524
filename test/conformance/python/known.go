package main

import (
	_ "embed"
	"slices"
	"strings"
)

const known = "known"

//go:embed known-failures.txt
var knownFailures string

// isKnown reports whether a line of known-failures.txt names the test: by its
// file, by FILE::TEST, or by that and its parameters.
func isKnown(r result) bool {
	test, _, _ := strings.Cut(r.Test, "[")
	names := []string{r.File, r.File + "::" + test, r.File + "::" + r.Test}
	for line := range strings.Lines(knownFailures) {
		if slices.Contains(names, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}
