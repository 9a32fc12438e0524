package httpapi

import (
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// piped is a response that goes straight to a connection.
type piped struct {
	http.ResponseWriter
	net.Conn
}

func (p piped) Write(b []byte) (int, error) { return p.Conn.Write(b) }

func TestAClientMayReadSlowlyButNotStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := net.Pipe()
		defer server.Close()
		go func() {
			for range 3 {
				time.Sleep(10*time.Minute - time.Second)
				_, _ = io.CopyN(io.Discard, client, 1<<20)
			}
		}()
		started := time.Now()
		written, err := patientWriter{piped{Conn: server}}.Write(make([]byte, 5<<20))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.Equal(t, 3<<20, written)
		require.Equal(t, 40*time.Minute-3*time.Second, time.Since(started))
	})
}
