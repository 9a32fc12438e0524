package dispatcher

import (
	"container/heap"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/frame"
	"github.com/petri-run/petri/store"
)

const (
	pageBytes = 1 << 20
	// maxHeldBytes bounds the rows being merged. Past it, they are read again when needed.
	maxHeldBytes = 32 << 20
)

// ResultOptions select envelopes of a batch.
type ResultOptions struct {
	// From is the least index. Limit, if not 0, is the most envelopes.
	From, Limit int64
	Failed      bool
	// Follow waits for each envelope in turn. Without it, items that have no outcome yet are left out.
	Follow bool
	// Awaited makes a follower fail the items whose language is on offer nowhere, as Wait does.
	Awaited bool
	// Idle, if set, is called before each wait.
	Idle func() error
}

// Results calls emit with each envelope, as JSON, in submission order. Emit must not keep it.
func (d *Dispatcher) Results(ctx context.Context, tenant store.Tenant, id uuid.UUID, options ResultOptions, emit func(envelope []byte) error) error {
	w := d.newWaiter(id, options.Awaited)
	defer w.stop()
	batch, err := d.store.Batch(ctx, tenant.ID, id)
	if err != nil {
		return err
	}
	m := &merger{store: d.store, tenantID: tenant.ID, batch: id, options: options, next: store.SpanStart(options.From)}
	nextEntry := m.nextStored
	if options.Follow && !batch.State.Final() {
		nextEntry = func(ctx context.Context) (entry, error) { return m.nextInTurn(ctx, w, batch.Total) }
	}
	for emitted := int64(0); options.Limit == 0 || emitted < options.Limit; {
		e, err := nextEntry(ctx)
		if err != nil {
			return err
		}
		if e.envelope == nil {
			return d.checkKept(ctx, tenant, batch)
		}
		if e.index < options.From || (options.Failed && !e.failed) {
			continue
		}
		if err := emit(e.envelope); err != nil {
			return err
		}
		emitted++
	}
	return nil
}

// checkKept keeps a batch that retention deleted half way through a read from passing as whole.
func (d *Dispatcher) checkKept(ctx context.Context, tenant store.Tenant, batch api.Batch) error {
	if d.config.Retention == 0 || batch.Total <= 1 {
		return nil
	}
	_, err := d.store.Batch(ctx, tenant.ID, uuid.MustParse(batch.ID))
	return err
}

// Envelope returns one item's envelope as JSON, or nil if it has no outcome yet.
func (d *Dispatcher) Envelope(ctx context.Context, tenant store.Tenant, id uuid.UUID, index int64) ([]byte, error) {
	m := &merger{store: d.store, tenantID: tenant.ID, batch: id, options: ResultOptions{From: index}, next: store.SpanStart(index)}
	for {
		e, err := m.nextStored(ctx)
		switch {
		case err != nil:
			return nil, err
		case e.envelope == nil || e.index > index:
			_, err := d.store.Batch(ctx, tenant.ID, id)
			return nil, err
		case e.index == index:
			return e.envelope, nil
		}
	}
}

type entry struct {
	index    int64
	failed   bool
	envelope []byte
}

// merger puts rows of results back in order. Each row is in order, but the rows
// of different scripts interleave, and arrive in any order.
type merger struct {
	store    *store.Store
	tenantID int64
	batch    uuid.UUID
	options  ResultOptions

	// next is the index to follow, or else the least first index not yet read.
	next      int64
	exhausted bool
	// ahead are rows that have been read and not begun, and open those begun.
	ahead     []store.ResultRow
	open      cursors
	heldBytes int
}

// nextStored returns the next envelope that exists, or none at the end.
func (m *merger) nextStored(ctx context.Context) (entry, error) {
	if len(m.ahead) == 0 && !m.exhausted {
		var err error
		m.ahead, err = m.store.Results(ctx, m.tenantID, m.batch,
			store.ResultQuery{First: m.next, Reaching: m.options.From, Failed: m.options.Failed, Bytes: pageBytes})
		if err != nil {
			return entry{}, err
		}
		if m.exhausted = len(m.ahead) == 0; !m.exhausted {
			m.next = m.ahead[len(m.ahead)-1].First + 1
		}
	}
	if len(m.ahead) > 0 && (len(m.open) == 0 || m.ahead[0].First < m.open[0].index) {
		m.begin()
	}
	if len(m.open) == 0 {
		return entry{}, nil
	}
	return m.take(ctx)
}

// nextInTurn waits for the envelope after the last one.
func (m *merger) nextInTurn(ctx context.Context, w *waiter, total int64) (entry, error) {
	if m.next >= total {
		return entry{}, nil
	}
	for len(m.open) == 0 || m.open[0].index != m.next {
		if len(m.ahead) > 0 && m.ahead[0].First == m.next {
			m.begin()
		} else if err := m.awaitRow(ctx, w); err != nil {
			return entry{}, err
		}
	}
	m.next++
	return m.take(ctx)
}

// awaitRow reads the page that starts at the next index, or else waits a while.
func (m *merger) awaitRow(ctx context.Context, w *waiter) (err error) {
	m.ahead, err = m.store.Results(ctx, m.tenantID, m.batch, store.ResultQuery{First: m.next, Exact: true, Bytes: pageBytes})
	if err == nil && len(m.ahead) == 0 && w.d.config.Retention != 0 {
		_, err = m.store.Batch(ctx, m.tenantID, m.batch) // a slow reader may outlast its batch
	}
	if err = w.fatal(err); err != nil || len(m.ahead) > 0 {
		return err
	}
	if m.options.Idle != nil {
		if err := m.options.Idle(); err != nil {
			return err
		}
	}
	_, err = w.pause(ctx)
	return err
}

func (m *merger) begin() {
	row := m.ahead[0]
	m.ahead[0], m.ahead = store.ResultRow{}, m.ahead[1:]
	m.heldBytes += len(row.Envelopes)
	heap.Push(&m.open, &cursor{first: row.First, index: row.First, row: row.Envelopes})
}

// take returns the least entry of the open rows.
func (m *merger) take(ctx context.Context) (entry, error) {
	c := m.open[0]
	if c.row == nil {
		rows, err := m.store.Results(ctx, m.tenantID, m.batch, store.ResultQuery{First: c.first, Exact: true, Bytes: 1})
		if err != nil {
			return entry{}, err
		}
		if len(rows) == 0 {
			return entry{}, errors.New("read results: the batch has been deleted")
		}
		c.row = rows[0].Envelopes
		m.heldBytes += len(c.row)
	}
	e, more, err := c.advance()
	if more {
		heap.Fix(&m.open, 0)
	} else {
		heap.Pop(&m.open)
	}
	if !more || (m.heldBytes > maxHeldBytes && m.open[0] != c) {
		m.heldBytes -= len(c.row)
		c.row = nil
	}
	return e, err
}

// cursor is a place in a row of results.
type cursor struct {
	first int64
	row   []byte
	// offset and index are those of the next entry.
	offset int
	index  int64
}

func (c *cursor) advance() (e entry, more bool, err error) {
	r := frame.NewReader(c.row, envelopesFormat)
	if c.offset > 0 {
		r = frame.Resume(c.row[c.offset:])
	}
	e = entry{index: r.Int(), failed: r.Bool(), envelope: r.Bytes()}
	if c.offset, more = len(c.row)-len(r.Rest()), r.More(); more {
		c.index = r.Int()
	}
	if r.Err() != nil {
		return entry{}, false, fmt.Errorf("decode results: %w", r.Err())
	}
	return e, more, nil
}

// cursors is a heap by index.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return h[i].index < h[j].index }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
