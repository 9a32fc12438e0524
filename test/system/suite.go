package system

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"sync"
)

// Suite is what a package of tests on the binary shares.
type Suite struct {
	// Scratch lasts as long as the tests, and every user may enter it.
	Scratch string
	// Server, if a test has set it, is stopped at the end, and must stop cleanly.
	Server *Server

	build sync.Once
	err   error
}

// Main runs the tests, and exits.
func (s *Suite) Main(run func() (status int)) {
	var err error
	s.Scratch, err = os.MkdirTemp("", "petri-tests-")
	if err := errors.Join(err, os.Chmod(s.Scratch, 0o755)); err != nil {
		log.Fatal(err)
	}
	status := run()
	if s.Server != nil {
		if err := s.Server.Stop(); err != nil {
			log.Printf("petri serve: %v\n%s", err, s.Server.Log())
			status = 1
		}
	}
	os.RemoveAll(s.Scratch)
	os.Exit(status)
}

// Binary builds Petri on first use.
func (s *Suite) Binary() (path string, err error) {
	path = filepath.Join(s.Scratch, "petri")
	s.build.Do(func() { s.err = Build(path, Petri) })
	return path, s.err
}
