package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
)

// parkAfter is how long a task keeps its slot while it waits on the network. It
// gives up its CPU at once.
const parkAfter = 5 * time.Millisecond

// fetcher passes the running item's requests to a dispatcher. The executor itself opens no socket.
type fetcher struct {
	job *job
	// position is that of the running item, and sequence counts its requests.
	position, sequence int
}

// fetch asks again if a dispatcher is lost. The request may then be sent twice, with one idempotency key.
func (f *fetcher) fetch(ctx context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
	// The first that is over the limit goes on, to be audited. A loop of them must not fill the audit, so the rest are counted.
	if f.sequence++; f.sequence > api.MaxFetches+1 {
		return nil, errors.New("fetch is denied: " + api.TooManyFetches)
	}
	j := f.job
	defer time.AfterFunc(parkAfter, j.seat.park).Stop()
	message := wire.Fetch{Task: j.task.ID, Position: f.position, Sequence: f.sequence, Timeout: timeLeft(ctx), Request: *request}
	answer, err := j.askWithin(ctx, api.MaxFetchTime+requestTimeout, wire.SubjectFetch, message.Encode())
	if err != nil {
		return nil, errors.New("fetch failed: the item's time is up")
	}
	if len(answer) == 0 {
		j.stop() // nobody wants its outcomes
		return nil, errTaskGone
	}
	fetched, err := wire.DecodeFetched(answer)
	if err != nil {
		return nil, err
	}
	return fetched.Result()
}

// auditRefused follows each item, and has the count of the requests that were refused here recorded.
func (f *fetcher) auditRefused() {
	if f.sequence <= api.MaxFetches+1 {
		return
	}
	// It outlives the item, whose time may be up, but does not wait out an outage.
	ctx, cancel := context.WithTimeout(f.job.e.reporting, requestTimeout)
	defer cancel()
	count := wire.Fetch{Task: f.job.task.ID, Position: f.position, Sequence: f.sequence, Timeout: requestTimeout}
	_, _ = f.job.ask(ctx, wire.SubjectFetch, count.Encode()) // none of them was sent
}

// timeLeft takes the context of a fetch, which always has a deadline.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}

// seat is a task's hold on a slot. A bulk task that waits on the network is
// parked: it goes on without its slot, and dispatchers publish one more task.
type seat struct {
	puller *puller

	mu            sync.Mutex
	freed, parked bool
}

func (s *seat) park() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The interactive lane has many slots for each CPU already.
	if p := s.puller; !s.freed && p.queue.Lane == api.LaneBulk {
		s.freed, s.parked = true, true
		<-p.slots
		p.parked.Add(1)
		p.e.announceSoon()
	}
}

// leave may be called again.
func (s *seat) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parked {
		s.puller.parked.Add(-1)
	} else if !s.freed {
		<-s.puller.slots
	}
	s.freed, s.parked = true, false
}
