package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/cmd/petri/report"
)

func TestUsersTextCannotSteerATerminal(t *testing.T) {
	var out, status strings.Builder
	results := report.NewResults(&out, &status, false)
	require.NoError(t, results.WriteLines([]byte(
		`{"index":0,"success":false,"logs":["\u001b[2J\rok"],"error":{"code":"script_error","message":"a\nok    1\u009b","line":2}}`+"\n")))
	require.Equal(t, "FAIL  0  script_error: line 2: a\n      ok    1\\u009b\n      log: \\u001b[2J\\u000dok\n", out.String())

	out.Reset()
	require.NoError(t, report.Table(&out, []string{"a\tb\n\x1b\u202e"}, "NAME\tN", func(name string) []any { return []any{name, 1} }))
	require.Equal(t, "NAME                N\na\\tb\\n\\u001b\\u202e  1\n", out.String())
}

func TestFailuresAreCountedWhateverTheirTextSays(t *testing.T) {
	lines := `{"index":0,"id":",\"success\":true","success":false}` + "\n" + `{"index":1,"success":true,"output":{"a":1,"success":false}}` + "\n"
	var out, status strings.Builder
	results := report.NewResults(&out, &status, true)
	require.NoError(t, results.WriteLines([]byte(lines)))
	failed, err := results.Finish(false)
	require.NoError(t, err)
	require.EqualValues(t, 1, failed)
	require.Equal(t, lines, out.String())
	require.Contains(t, status.String(), "1 succeeded, 1 failed")
}
