package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/sandbox/memory"
)

// ExtendCached is [Snapshot.Extend] for a guest's start-up, and never for a
// tenant's code. It keeps the snapshot on disk beside the machine code, and later
// processes map that instead of running drive, so drive must leave nothing in Go.
//
// key must change with all that shapes the snapshot but the module itself: item,
// drive, and the steps that led to s.
func (s *Snapshot) ExtendCached(ctx context.Context, key string, item *runtimes.Item, drive Drive) (*Snapshot, error) {
	path := filepath.Join(s.program.dir, fmt.Sprintf("snapshot-%x", sha256.Sum256([]byte(key))))
	if stored, ok := s.program.openSnapshot(path); ok {
		return stored, nil
	}
	fresh, err := s.Extend(ctx, item, drive)
	if err != nil {
		return nil, err
	}
	// A cache that is read-only or full only costs time.
	if fresh.save(path) == nil {
		if stored, ok := s.program.openSnapshot(path); ok {
			fresh.Close()
			return stored, nil
		}
	}
	return fresh, nil
}

func (s *Snapshot) save(path string) error {
	values := map[string]uint64{}
	for _, saved := range s.globals {
		values[saved.name] = saved.value
	}
	note, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return s.image.Save(path, note)
}

func (p *Program) openSnapshot(path string) (*Snapshot, bool) {
	image, note, err := memory.Open(path)
	if err != nil {
		return nil, false
	}
	s := &Snapshot{program: p, image: image}
	var values map[string]uint64
	err = json.Unmarshal(note, &values)
	for _, name := range p.globals {
		if value, ok := values[name]; ok {
			s.globals = append(s.globals, global{name, value})
		}
	}
	if err != nil || len(s.globals) != len(values) {
		s.Close()
		return nil, false
	}
	return s, true
}
