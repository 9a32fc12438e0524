package jsonlogic_test

import (
	"testing"

	"github.com/petri-run/petri/runtimes/jsonlogic"
	"github.com/petri-run/petri/test/cases"
)

func TestSharedCases(t *testing.T) {
	for _, c := range cases.Load(t, "jsonlogic") {
		t.Run(c.Name, func(t *testing.T) { c.Run(t, jsonlogic.New()) })
	}
}
