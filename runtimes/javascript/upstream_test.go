//go:build conformance

package javascript_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

// test_builtin.js asks for a collection, which enough garbage brings about, and for a later turn.
const standIns = `globalThis.std = {gc() { for (let i = 0; i < 64; i++) { const a = {b: new Uint8Array(1 << 20)}; a.a = a } }};` +
	`globalThis.os = {setTimeout: task => void Promise.resolve().then(() => {}).then(task)};`

// QuickJS's own tests throw on the first wrong value. The files that are left
// out need modules, workers or the operating system.
func TestQuickJSOwnTests(t *testing.T) {
	for _, name := range []string{"test_language.js", "test_closure.js", "test_loop.js", "test_bigint.js", "test_builtin.js"} {
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(filepath.Join(os.Getenv("QUICKJS_TESTS"), name))
			require.NoError(t, err)
			item := runtimes.Item{Limits: api.Limits{TimeoutMS: api.MaxTimeoutMS}}
			outcome := cases.RunOne(t, quickJS(t), strings.Replace(string(source), "\n", standIns+"\n", 1), item)
			require.Nil(t, outcome.Error)
			require.Greater(t, outcome.Fuel, int64(10_000), "nothing ran")
		})
	}
}
