package console

import (
	"cmp"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

const (
	// maxPageBytes ends a page of large results early.
	maxPageBytes = 4 << 20
	batchCauses  = 5
)

var errPageFull = errors.New("the page is full")

// pager links to the pages around this one. An empty link is left out.
type pager struct{ First, Previous, Next, Last string }

type batchList struct {
	Kinds   []choice
	All     bool
	Batches []api.Batch
	Pager   pager
}

func (c *console) listBatches(v *visit) error {
	if id, err := v.id("id"); err != nil {
		return err
	} else if id != uuid.Nil {
		return v.redirect("/batches/" + id.String())
	}
	before, err := v.id("before")
	if err != nil {
		return err
	}
	list := batchList{All: v.Form.Has("all")}
	list.Kinds = []choice{{"Batches", "/batches", !list.All}, {"With single runs", link("/batches", "all", true), list.All}}
	if list.All {
		list.Batches, err = c.store.Batches(v.Context(), v.access.ID, store.BatchQuery{Before: before, Limit: pageRows + 1})
	} else {
		list.Batches, err = c.store.BulkBatches(v.Context(), v.access.ID, before, pageRows+1)
	}
	if err != nil {
		return err
	}
	if before != uuid.Nil {
		list.Pager.First = link("/batches", "all", list.All)
	}
	if len(list.Batches) > pageRows {
		list.Batches = list.Batches[:pageRows]
		list.Pager.Next = link("/batches", "all", list.All, "before", list.Batches[pageRows-1].ID)
	}
	return v.show("batches", "Batches", list)
}

type batchPage struct {
	api.Batch
	Waiting    int64
	Elapsed    time.Duration
	Causes     causes
	Kinds      []choice
	OnlyFailed bool
	Items      []api.Envelope
	Pager      pager
}

func (v *visit) batchID() (uuid.UUID, error) {
	id, err := uuid.Parse(v.PathValue("id"))
	if err != nil {
		return id, store.ErrNotFound
	}
	return id, nil
}

func (c *console) showBatch(v *visit) error {
	id, err := v.batchID()
	if err != nil {
		return err
	}
	from, err := v.number("from")
	if err != nil {
		return err
	}
	p := batchPage{OnlyFailed: v.Form.Has("failed")}
	if p.Batch, err = c.store.Batch(v.Context(), v.access.ID, id); err != nil {
		return err
	}
	p.Waiting, p.Elapsed = p.Total-p.Succeeded-p.Failed, cmp.Or(p.FinishedAt, time.Now()).Sub(p.CreatedAt)
	if p.Failed > 0 {
		if p.Causes, err = c.findCauses(v, api.FailureFilter{Batch: p.ID}, batchCauses); err != nil {
			return err
		}
	}
	if err := c.readItems(v, &p, id, from); err != nil {
		return err
	}
	return v.show("batch", "Batch "+shortID(p.ID), p)
}

func (c *console) readItems(v *visit, p *batchPage, id uuid.UUID, from int64) error {
	at := func(from int64, failed bool) string { return link("/batches/"+p.ID, "failed", failed, "from", from) }
	p.Kinds = []choice{{"All", at(0, false), !p.OnlyFailed}, {"Failed", at(0, true), p.OnlyFailed}}
	held := 0
	err := c.dispatcher.Results(v.Context(), v.access.Tenant, id, dispatcher.ResultOptions{From: from, Failed: p.OnlyFailed}, func(envelope []byte) error {
		if len(p.Items) == pageRows || held > maxPageBytes {
			p.Pager.Next = at(p.Items[len(p.Items)-1].Index+1, p.OnlyFailed)
			return errPageFull
		}
		p.Items, held = append(p.Items, api.Envelope{}), held+len(envelope)
		return json.Unmarshal(envelope, &p.Items[len(p.Items)-1], api.LenientJSON)
	})
	if from > 0 {
		p.Pager.First = at(0, p.OnlyFailed)
	}
	// Where a page of failures starts is known only by reading up to it.
	if !p.OnlyFailed && from > 0 {
		p.Pager.Previous = at(max(0, min(from, p.Total)-pageRows), false)
	}
	if !p.OnlyFailed && p.Pager.Next != "" && p.Total > pageRows {
		p.Pager.Last = at(p.Total-pageRows, false)
	}
	if errors.Is(err, errPageFull) {
		return nil
	}
	return err
}

func (c *console) cancelBatch(v *visit) error {
	id, err := v.batchID()
	if err != nil {
		return err
	}
	if _, err := c.dispatcher.Cancel(v.Context(), v.access.Tenant, id); err != nil {
		return err
	}
	return v.redirect("/batches/" + id.String())
}
