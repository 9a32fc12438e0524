package python_test

import (
	"testing"

	"github.com/petri-run/petri/test/cases"
)

func BenchmarkWorkloads(b *testing.B) {
	cases.BenchmarkWorkloads(b, runtime(b), "../../test/workloads/scripts/*.py")
}
