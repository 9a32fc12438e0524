package e2e

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/system"
)

// python has pandas once `make test-setup` has run.
func python() string { return cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3") }

// example runs a file of docs/examples with an interpreter, and returns what it prints.
func (s shell) example(interpreter, file string, args ...string) string {
	s.t.Helper()
	return s.program(append([]string{interpreter, system.Path("docs", "examples", file)}, args...)...)
}

func (s shell) program(argv ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := (&system.Process{Argv: argv, Env: s.env}).Command()
	cmd.Stdin, cmd.Stderr = strings.NewReader(s.stdin), &stderr
	output, err := cmd.Output()
	require.NoError(s.t, err, "%s\n%s", output, &stderr)
	return string(output)
}

func TestTheCurlExample(t *testing.T) {
	t.Parallel()
	printed := newTenant(t).example("bash", "curl/tour.sh")
	for _, want := range []string{`"output":{"cents":900}`, `"output":{"cents":1000}`, `"code":"script_error"`, ",tour,"} {
		require.Contains(t, printed, want)
	}
}

func TestTheWorkbookExample(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	runner := filepath.Join(sh.dir, "workbook")
	require.NoError(t, system.Build(runner, system.Path("docs", "examples", "workbook")))
	require.Equal(t, `{"plot":"north","device":"left","healthy":true}`+"\n"+`{"plot":"north","device":"right","healthy":false}`+"\n", sh.program(runner))
}

func TestThePipelineExample(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.ok("script", "push", "price", system.Path("docs", "examples", "demo", "price.js"))
	printed := c.using(c.newKey("--scope", "submit")).example(python(), "pipeline/pipeline.py")
	rows := decode[struct{ Output, Error string }](result{t: t, stdout: printed})
	require.Len(t, rows, 3)
	require.JSONEq(t, `{"total": 900, "tax": 180}`, rows[0].Output)
	require.Contains(t, rows[1].Error, "TypeError")
	require.Equal(t, "data is missing", rows[2].Error)
}
