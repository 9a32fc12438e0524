package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/test/cases"
	"github.com/petri-run/petri/test/system"
)

func TestABackupIsRestoredWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	first := system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t))
	sh := start(t, first)
	sh.ok("script", "push", "echo", sh.write("echo.json", `{"var": ""}`))
	batch := sh.piping(`"µ\u0000"`, "{oops").ok("submit", "echo").text()
	results, usage := sh.exits(1, "batch", "results", batch, "--follow").stdout, sh.ok("usage").stdout
	url, err := os.ReadFile(filepath.Join(first.DataDir, "postgres", "url"))
	require.NoError(t, err)
	dump := sh.program("pg_dump", string(url))
	sh.piping(dump).refuses("another petri serve is using", "restore", "-")
	require.NoError(t, first.Stop())
	sh.piping(dump).refuses("already holds a database", "restore", "-")

	second := system.NewServer(binary(t), t.TempDir(), cases.CacheDir(t))
	sh = newShell(t, "PETRI_DATA_DIR="+second.DataDir)
	beforeUsage, _, _ := strings.Cut(dump, "COPY public.usage")
	sh.piping(beforeUsage).refuses("cut short", "restore", "-")
	sh.piping("PGDMP").refuses("pg_restore", "restore", "-")
	sh.piping("-- Of another database\n-- PostgreSQL database dump complete").refuses("holds no tenant", "restore", "-")
	sh.ok("restore", sh.write("petri.sql", "\uFEFF"+strings.ReplaceAll(dump, "\n", "\r\n"))) // as Windows saves it

	sh = start(t, second)
	require.Equal(t, results, sh.exits(1, "batch", "results", batch).stdout)
	require.Equal(t, usage, sh.ok("usage", "--api-key", first.Key).stdout)
	require.Equal(t, []string{"1"}, sh.piping("1").ok("submit", "echo", "--wait").outcomes())
}
