package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShellsCompleteScriptsBatchesAndChoices(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	for _, name := range []string{"old", "sum"} {
		sh.ok("script", "push", name, workload("sum.json"))
	}
	sh.ok("script", "archive", "old")
	batch := sh.ok("submit", "sum").text()

	// The last line is cobra's directive: 0 offers files, 4 nothing more, and 36 also keeps the order.
	for line, want := range map[string]string{
		"submit": "sum :36", "submit sum": ":0", "submit sum items": ":4", "script restore": "old :36", "batch results": batch + " :36",
		"replay": batch + " :36", "release create": ":4", "release create r sum": "sum :36", "usage": ":4",
		"key create --scope": "read submit scripts :4", "script show --url http://127.0.0.1:0": ":4",
	} {
		offered := sh.ok(append(strings.Fields("__complete "+line), "")...).stdout
		require.Equal(t, want, strings.Join(strings.Fields(offered), " "), line)
	}
	require.Contains(t, sh.ok("completion", "bash").stdout, "__start_petri")
	sh.refuses("petri completion has bash, zsh, fish", "completion", "tcsh")
}

func TestSlipsAreNamed(t *testing.T) {
	t.Parallel()
	sh := newTenant(t)
	sh.refuses("petri script has push, compare", "script", "pus")
	sh.refuses("--from is after --to", "usage", "--from", "2030-02-01", "--to", "2030-01-01")
	sh.refuses("--from is after --to", "usage", "--to", "2030-01-01", "--from", "2030-02-01")
	sh.ok("usage", "--from", "2030-01-01", "--to", "2030-01-01")
	require.Contains(t, sh.ok("replay", "--script", "mistyped").stderr, "no open failure matches")
	require.Equal(t, sh.ok("version").stdout, sh.ok("--version").stdout)
}
