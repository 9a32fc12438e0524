package executor

import (
	"time"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
)

// listen subscribes to all that dispatchers send besides tasks.
func (e *executor) listen() (stop func(), err error) {
	// A large module that is slow to compile must not keep other tenants' from being collected.
	stopChecks, err := e.link.HandleSlow(wire.CheckSubject(e.link.ID), e.check)
	if err != nil {
		return nil, err
	}
	stopRollCalls, err := e.link.Listen(wire.SubjectRollCall, func([]byte) { e.announceSoon() })
	if err != nil {
		stopChecks()
		return nil, err
	}
	stopStops, err := e.link.Listen(wire.SubjectStop, func(message []byte) {
		if batch, err := uuid.FromBytes(message); err == nil {
			e.jobs.stop(batch)
		}
	})
	if err != nil {
		stopChecks()
		stopRollCalls()
		return nil, err
	}
	return func() { stopChecks(); stopRollCalls(); stopStops() }, nil
}

func (e *executor) announceSoon() {
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// beat tells dispatchers and JetStream that this executor lives. It has its own
// goroutine, so no item or compilation, however slow, causes a redelivery.
func (e *executor) beat() {
	ticker := time.NewTicker(wire.Heartbeat)
	defer ticker.Stop()
	for {
		session, last := e.link.Session(), e.reporting.Err() != nil
		e.announce()
		if last {
			return
		}
		select {
		case <-ticker.C:
		case <-e.changed:
		case <-session.Done():
		case <-e.reporting.Done():
		}
	}
}

func (e *executor) announce() {
	presence := wire.Presence{
		Executor: uuid.MustParse(e.link.ID), Runtimes: e.offered(), Slots: e.slots, Leaving: e.pulling.Err() != nil,
		Parked: map[api.Language]int{}, ParkingShare: min(32*e.config.Slots, e.memory[api.LaneBulk].usualItems()/2),
	}
	for _, j := range e.jobs.list() {
		presence.Holding = append(presence.Holding, j.task.ID)
		_ = j.message.InProgress() // at worst the task runs twice, and counts once
	}
	for _, p := range e.pullers {
		if parked := p.parked.Load(); parked > 0 {
			presence.Parked[p.queue.Language] = int(parked)
		}
		if p.starved() {
			presence.Starved = append(presence.Starved, p.queue)
		}
	}
	e.link.Announce(wire.SubjectPresence, presence.Encode())
}
