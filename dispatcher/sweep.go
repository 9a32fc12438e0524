package dispatcher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

const (
	// overdueAfter is how long a published task may go unheld before it is
	// published again. If it is still in the stream, that changes nothing.
	overdueAfter = 2 * time.Second
	// wedgedAfter is how long a task may go unheld, beside an idle executor,
	// before the stream is taken to be broken.
	wedgedAfter = 2 * wire.Silence
	// stuckAfter is longer than any first compilation and any item.
	stuckAfter = 30 * time.Minute
)

// sweeper makes up for whatever NATS, an executor or another dispatcher has
// lost, by comparing Postgres's published tasks with what executors hold.
type sweeper struct {
	d *Dispatcher
	// unheld has the published tasks that no executor held in the last pass.
	unheld map[uuid.UUID]unheldTask
	// held has the others, and since when.
	held map[uuid.UUID]time.Time
}

type unheldTask struct{ since, published time.Time }

func (s *sweeper) runOnce(ctx context.Context) (bool, error) {
	d := s.d
	renewed, err := d.stream.tend(ctx)
	if err != nil {
		return false, err
	}
	if renewed {
		clear(s.unheld)
		d.kickSchedulers()
	}
	tasks, err := d.store.Published(ctx)
	if err != nil {
		return false, err
	}
	holding, starved := map[uuid.UUID]bool{}, map[wire.Queue]bool{}
	for _, executor := range d.fleet.live() {
		for _, id := range executor.Holding {
			holding[id] = true
		}
		for _, queue := range executor.Starved {
			starved[queue] = true
		}
	}
	lacking, _ := d.fleet.lacking(d.config.UnavailableAfter)

	now, wasUnheld, wasHeld := time.Now(), s.unheld, s.held
	s.unheld, s.held = map[uuid.UUID]unheldTask{}, map[uuid.UUID]time.Time{}
	for _, task := range tasks {
		if holding[task.ID] {
			since, known := wasHeld[task.ID]
			if !known {
				since = now
			}
			if s.held[task.ID] = since; now.Sub(since) > stuckAfter {
				err = errors.Join(err, s.withTask(ctx, task.ID, d.strike))
			}
			continue
		}
		unheld, known := wasUnheld[task.ID]
		if !known {
			unheld = unheldTask{since: now, published: now.Add(-task.Age)}
		}
		switch {
		case slices.Contains(lacking, task.Language):
			err = errors.Join(err, s.withTask(ctx, task.ID, s.giveUp))
		case now.Sub(unheld.since) > wedgedAfter && starved[wire.Queue{Lane: task.Lane, Language: task.Language}]:
			return true, s.rebuild(ctx, task.Language)
		case renewed || now.Sub(unheld.published) > overdueAfter:
			unheld.published = now
			err = errors.Join(err, s.withTask(ctx, task.ID, s.republish))
		}
		s.unheld[task.ID] = unheld
	}
	return false, err
}

func (s *sweeper) withTask(ctx context.Context, id uuid.UUID, act func(context.Context, *store.Task) error) error {
	task, err := s.d.store.Task(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return act(ctx, task)
}

func (s *sweeper) giveUp(ctx context.Context, task *store.Task) error {
	return s.d.giveUp(ctx, task, s.d.reasonToNeverRun(task))
}

// republish leaves the inputs out. Most overdue tasks are only waiting behind
// slow ones, and an executor that does get this copy asks for them.
func (s *sweeper) republish(_ context.Context, task *store.Task) error {
	s.d.metrics.republished.Inc()
	s.d.publish(task)
	return nil
}

// rebuild is for a consumer that will never deliver a message that the stream
// has, as after a node of a cluster lost its store.
func (s *sweeper) rebuild(ctx context.Context, language api.Language) error {
	s.d.log.Warn().Str("language", string(language)).Msg("tasks are not reaching idle executors; rebuilding the stream")
	s.d.metrics.rebuilds.Inc()
	return s.d.stream.drop(ctx)
}
