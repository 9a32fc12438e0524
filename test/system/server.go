package system

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/petri-run/petri/api/client"
)

// Server is `petri serve`.
type Server struct {
	Process
	DataDir string
	// These are set by Start.
	URL, Key string
	Client   *client.Client
}

// NewServer describes a server on a free port that keeps its data and log in dir.
func NewServer(petri, dir, cacheDir string, flags ...string) *Server {
	data := filepath.Join(dir, "data")
	argv := []string{petri, "serve", "--data-dir", data, "--cache-dir", cacheDir, "--listen", "127.0.0.1:0"}
	return &Server{Process: Process{Argv: append(argv, flags...), LogFile: filepath.Join(dir, "serve.log")}, DataDir: data}
}

// Start returns once the server is ready.
func (s *Server) Start(ctx context.Context) error {
	if err := s.Process.Start(); err != nil {
		return err
	}
	err := s.AwaitLog(ctx, "Petri is ready")
	if err == nil {
		s.URL, err = s.read("url")
	}
	if err == nil {
		s.Key, err = s.read("api-key")
	}
	if err != nil {
		s.Kill()
	}
	s.Client = client.New(s.URL, s.Key)
	return err
}

func (s *Server) read(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(s.DataDir, name))
	return strings.TrimSpace(string(text)), err
}
