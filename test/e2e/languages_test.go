package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/engine"
	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

var extensions = map[api.Language]string{
	api.JSONLogic: ".json", api.Wasm: ".wasm", api.JavaScript: ".js", api.TypeScript: ".ts", api.Python: ".py", api.R: ".R",
}

// languages are those that the binary lists. It installs any that is missing.
func languages(t *testing.T) (all []api.Language) {
	for _, runtime := range decode[engine.RuntimeInfo](newShell(t).ok("runtime", "list")) {
		require.NotEmpty(t, runtime.Version)
		if runtime.State == runtimes.Missing {
			// npm needs the user's own environment to find its registry.
			newShell(t, append(os.Environ(), "PETRI_CACHE_DIR="+cases.CacheDir(t))...).ok("runtime", "install", string(runtime.Language))
		}
		all = append(all, runtime.Language)
	}
	require.Equal(t, api.Languages(), all)
	return all
}

func TestCasesGiveTheirAnswersLocallyAndOnAServer(t *testing.T) {
	byLanguage := map[api.Language][]cases.Case{}
	for _, file := range []string{"jsonlogic", "javascript", "python", "r"} {
		for _, c := range cases.Load(t, file) {
			byLanguage[c.Language] = append(byLanguage[c.Language], c)
		}
	}
	tenant := newTenant(t)
	for _, language := range languages(t) {
		for i, c := range byLanguage[language] {
			t.Run(string(language)+"/"+c.Name, func(t *testing.T) {
				t.Parallel()
				sh := newShell(t, tenant.env...)
				name := fmt.Sprint(language, i)
				script, input := sh.write(name+extensions[language], c.Script), caseInput(sh, c)
				checkCase(t, c, sh.petri(append([]string{"run", script}, input...)...))
				sh.ok("script", "push", name, script)
				checkCase(t, c, sh.petri(append([]string{"submit", "--wait", name}, input...)...))
			})
		}
	}
}

// caseInput saves the case's items, and returns the arguments that give them to a command.
func caseInput(sh shell, c cases.Case) []string {
	var lines []byte
	for _, item := range c.Items {
		lines = append(append(lines, item...), '\n')
	}
	args := []string{sh.write("items.jsonl", string(lines))}
	if c.Context != nil {
		args = append(args, "--context", sh.write("context.json", string(c.Context)))
	}
	if c.Timeout != "" {
		args = append(args, "--timeout", c.Timeout)
	}
	if !c.Now.IsZero() {
		args = append(args, "--now", c.Now.Format(time.RFC3339Nano))
	}
	return args
}

func checkCase(t *testing.T, c cases.Case, r result) {
	t.Helper()
	envelopes, status := decode[api.Envelope](r), 0
	require.Len(t, envelopes, len(c.Want), r.stderr)
	for i, want := range c.Want {
		want.Check(t, envelopes[i].Outcome)
		if len(want.Error) > 0 {
			status = 1
		}
	}
	require.Equal(t, status, r.status)
}

func TestABatchOfEveryLanguageReturnsInOrder(t *testing.T) {
	t.Parallel()
	server, all := sharedServer(t), languages(t)
	sh := newShell(t, "PETRI_DATA_DIR="+server.DataDir)
	for _, language := range all {
		script := workload("sum" + extensions[language])
		if language == api.Wasm {
			script = filepath.Join(sh.dir, "sum.wasm")
			require.NoError(t, system.Build(script, "../workloads/sum", "GOOS=wasip1", "GOARCH=wasm"))
		}
		sh.ok("script", "push", "sum-"+string(language), script)
	}

	request := api.BatchRequest{BatchOptions: api.BatchOptions{Wait: true}}
	for i := range 600 {
		request.Items = append(request.Items, api.Item{
			ID: json.RawMessage(`"same"`), Script: "sum-" + string(all[i%len(all)]), Data: fmt.Appendf(nil, `{"a":%d,"b":1}`, i),
		})
	}
	request.Items[300].Script = "missing"
	batch, err := server.Client.Submit(t.Context(), request)
	require.NoError(t, err)
	require.Len(t, batch.Results, 600)
	for i, envelope := range batch.Results {
		require.EqualValues(t, i, envelope.Index)
		want := cases.Want{Output: fmt.Appendf(nil, `{"sum":%d}`, i+1)}
		if i == 300 {
			want = cases.Want{Error: []api.Code{api.CodeScriptNotFound}}
		} else if all[i%len(all)] == api.JSONLogic {
			want.Output = fmt.Append(nil, i+1)
		}
		want.Check(t, envelope.Outcome)
	}
}
