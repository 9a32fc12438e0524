package postgres

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func query(t *testing.T, url, sql string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	require.NoError(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

func TestDataOutlivesAKilledServer(t *testing.T) {
	for name, dir := range map[string]string{"short": "a b", "too long for a socket": strings.Repeat("d", 120)} {
		t.Run(name, func(t *testing.T) {
			config := Config{Dir: filepath.Join(t.TempDir(), dir), Disposable: true}
			server, err := Start(t.Context(), config)
			require.NoError(t, err)
			query(t, server.URL(), "create table kept as select 42 as n; select 1")
			require.NoError(t, syscall.Kill(server.PID(), syscall.SIGKILL))
			<-server.Exited()
			server.Stop()
			_, running := RunningURL(t.Context(), config.Dir)
			require.False(t, running)

			server, err = Start(t.Context(), config)
			require.NoError(t, err)
			defer server.Stop()
			url, running := RunningURL(t.Context(), config.Dir)
			require.True(t, running)
			require.Equal(t, "42", query(t, url, "select n from kept"))
		})
	}
}

func TestARunningServerKeepsOthersOut(t *testing.T) {
	config := Config{Dir: t.TempDir(), Disposable: true}
	server, err := Start(t.Context(), config)
	require.NoError(t, err)
	defer server.Stop()

	password, err := os.ReadFile(filepath.Join(config.Dir, passwordName))
	require.NoError(t, err)
	require.ErrorContains(t, ping(t.Context(), strings.Replace(server.URL(), string(password), "guess", 1)), "password authentication failed")

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	_, err = Start(ctx, config)
	require.ErrorContains(t, err, "another Postgres is using")
}

func TestDataOfAnotherVersionIsRefusedAndKept(t *testing.T) {
	dir := t.TempDir()
	marker := filepath.Join(dir, dataName, "PG_VERSION")
	require.NoError(t, os.Mkdir(filepath.Dir(marker), 0o700))
	require.NoError(t, os.WriteFile(marker, []byte("99\n"), 0o600))
	_, err := Start(t.Context(), Config{Dir: dir})
	require.ErrorContains(t, err, "written by Postgres 99")
	require.FileExists(t, marker)
}

func TestMissingBinariesNameTheInstallCommand(t *testing.T) {
	_, err := findBinaries(t.Context(), []string{t.TempDir()}, 0)
	require.ErrorContains(t, err, "apt-get install postgresql")
}
