package executor

import (
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
)

// jobs are the tasks that the executor holds.
type jobs struct {
	mu   sync.Mutex
	held map[uuid.UUID]*job
	// stopped remembers batches for a while, since their tasks may still be on the way.
	stopped *lru.Cache[uuid.UUID, struct{}]
}

func (s *jobs) init() {
	s.held = map[uuid.UUID]*job{}
	s.stopped, _ = lru.New[uuid.UUID, struct{}](4096) // fails only for a size below 1
}

// add reports false if the task is held already.
func (s *jobs) add(j *job) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[j.task.ID] != nil {
		return false
	}
	s.held[j.task.ID] = j
	if s.stopped.Contains(j.task.Batch) {
		j.stop()
	}
	return true
}

func (s *jobs) remove(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, j.task.ID)
}

func (s *jobs) list() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.held))
}

// stop interrupts a batch's items, now and when more of its tasks arrive.
func (s *jobs) stop(batch uuid.UUID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped.Add(batch, struct{}{})
	for _, j := range s.held {
		if j.task.Batch == batch {
			j.stop()
		}
	}
}
