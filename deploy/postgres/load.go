package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"
)

// Load runs what pg_dump printed. After an error, the database may hold a part of it.
func (s *Server) Load(ctx context.Context, dump io.Reader) error {
	text := bufio.NewReader(dump)
	if start, _ := text.Peek(2); string(start) != "--" {
		return errors.New("this is not the SQL that pg_dump prints; pipe a compressed one through gunzip, and an archive through `pg_restore --file -`")
	}
	config, err := pgconn.ParseConfig(s.url)
	if err != nil {
		return err
	}
	// The PATH may have links to the server's programs alone.
	server, err := filepath.EvalSymlinks(filepath.Join(s.home.bin, "postgres"))
	if err != nil {
		return err
	}
	var end tail
	var complaints bytes.Buffer
	psql := exec.CommandContext(ctx, filepath.Join(filepath.Dir(server), "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=on", "--set=VERBOSITY=terse",
		"--host", config.Host, "--port", fmt.Sprint(config.Port), "--username", config.User, "--dbname", config.Database)
	psql.Env, psql.Stdin, psql.Stderr = []string{"PGPASSWORD=" + config.Password}, io.TeeReader(text, &end), &complaints
	if err := psql.Run(); err != nil {
		return fmt.Errorf("psql: %w\n%s", err, lastLines(complaints.Bytes()))
	}
	// psql takes a dump that ends between two rows for a whole one.
	if !bytes.Contains(end, []byte("\n-- PostgreSQL database dump complete")) {
		return errors.New("the dump is cut short")
	}
	return nil
}

// tail keeps the last kilobyte that was written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = append((*t)[:0], (*t)[max(0, len(*t)-1024):]...)
	return len(p), nil
}
