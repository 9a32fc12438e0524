package javascript_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/javascript"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

var (
	shared     *javascript.Runtime
	sharedOnce sync.Once
)

func quickJS(t testing.TB) *javascript.Runtime {
	sharedOnce.Do(func() { shared = javascript.New(sandbox.NewHost(cases.CacheDir(t))) })
	return shared
}

func load(t testing.TB, source string) runtimes.Script {
	t.Helper()
	script, err := quickJS(t).Load(t.Context(), []byte(source), api.Limits{}.WithDefaults())
	require.NoError(t, err)
	t.Cleanup(script.Close)
	return script
}

func run(t testing.TB, script runtimes.Script, data string) api.Outcome {
	return script.Run(t.Context(), &runtimes.Item{Data: []byte(data), Limits: api.Limits{}.WithDefaults()})
}

func TestCases(t *testing.T) {
	for _, c := range cases.Load(t, "javascript") {
		if c.Language == api.JavaScript {
			t.Run(c.Name, func(t *testing.T) { c.Run(t, quickJS(t)) })
		}
	}
}

func TestHelperVectors(t *testing.T) {
	script := load(t, `const result = globalThis[json.helper](...json.args);
return ["info", "warning", "danger"].includes(json.helper) ? json.args[1] : result;`)
	for i, vector := range cases.LoadHelpers(t) {
		t.Run(fmt.Sprint(i, vector.Helper), func(t *testing.T) {
			call, err := json.Marshal(map[string]any{"helper": vector.Helper, "args": vector.Args})
			require.NoError(t, err)
			outcome := run(t, script, string(call))
			require.Nil(t, outcome.Error)
			if vector.TargetAfter != nil {
				vector.Want = vector.TargetAfter
			}
			vector.Check(t, outcome.Output)
		})
	}
}
