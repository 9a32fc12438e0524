package httpapi

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

func (h *handler) submit(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	options, defaults := p.batchOptions(), api.Item{Script: p.Get("script"), Version: p.version(), Release: p.Get("release")}
	if p.err != nil {
		return p.err
	}
	accept := h.acceptJSON
	if isNDJSON(r) {
		accept = h.acceptNDJSON
	}
	batch, err := accept(w, r, tenant, defaults, &options)
	if err != nil {
		return err
	}
	return h.answerWithBatch(w, r, tenant, batch, options.Wait)
}

func (h *handler) acceptNDJSON(w http.ResponseWriter, r *http.Request, tenant store.Tenant, defaults api.Item, options *api.BatchOptions) (api.Batch, error) {
	body, idempotency, err := openBody(w, r)
	if err != nil {
		return api.Batch{}, err
	}
	body, room, err := h.admit(r, tenant, body, streamedBodyBytes)
	defer room.release()
	if err != nil {
		return api.Batch{}, err
	}
	start, err := io.ReadAll(io.LimitReader(body, smallBodyBytes+1))
	if err != nil {
		return api.Batch{}, brokenBody(err)
	}
	body = io.MultiReader(bytes.NewReader(start), body)
	accept := func() (api.Batch, error) {
		return h.dispatcher.Submit(r.Context(), tenant, dispatcher.Request{
			Timeout: options.Timeout, Now: options.Now, Idempotency: idempotency,
			Items: func(add func(*dispatcher.Entry) error) error { return readLines(body, defaults, add) },
		})
	}
	if len(start) > smallBodyBytes { // the budget has room for only a few of these
		return accept()
	}
	return submitInTurn(r.Context(), h.budgetOf(tenant.ID).submits, start, accept)
}

// acceptJSON lets the body's options override those of the query.
func (h *handler) acceptJSON(w http.ResponseWriter, r *http.Request, tenant store.Tenant, defaults api.Item, options *api.BatchOptions) (api.Batch, error) {
	body, err := h.readBody(w, r, tenant, api.MaxRequestBytes)
	if err != nil {
		return api.Batch{}, err
	}
	defer body.release()
	return submitInTurn(r.Context(), h.budgetOf(tenant.ID).submits, body.data, func() (api.Batch, error) {
		var s scanner
		var entries []dispatcher.Entry
		err := s.scan(body.data, func() (err error) {
			entries, err = s.batch(defaults, options)
			return err
		})
		if err != nil {
			return api.Batch{}, malformed(err)
		}
		return h.dispatcher.Submit(r.Context(), tenant, dispatcher.Request{
			Timeout: options.Timeout, Now: options.Now, Idempotency: body.idempotency, Items: dispatcher.Entries(entries...),
		})
	})
}

func (s *scanner) batch(defaults api.Item, options *api.BatchOptions) (entries []dispatcher.Entry, err error) {
	if s.decoder.PeekKind() != '{' {
		if _, err := s.value(); err != nil {
			return nil, err
		}
		return nil, badRequest(`the body must be an object, such as {"items": [...]}`)
	}
	err = s.members(func(name []byte) (err error) {
		switch string(name) {
		case "items":
			entries, err = s.items(defaults)
			return err
		case "wait":
			return s.option(name, "true or false", &options.Wait)
		case "timeout":
			return s.option(name, "a number of seconds", &options.Timeout)
		case "now":
			return s.option(name, "an RFC 3339 time", &options.Now)
		}
		return badRequest("the body has an unknown member %.80q; for an item a line, send Content-Type: %s", name, ndjsonType)
	})
	if err == nil && entries == nil {
		err = badRequest("items is missing")
	}
	return entries, err
}

func (s *scanner) option(name []byte, expected string, into any) error {
	value, err := s.value()
	if err == nil && json.Unmarshal(value, into) != nil {
		return badRequest("%s must be %s", name, expected)
	}
	return err
}

func (s *scanner) items(defaults api.Item) ([]dispatcher.Entry, error) {
	if s.decoder.PeekKind() != '[' {
		_, err := s.decoder.ReadToken()
		return nil, cmp.Or[error](err, badRequest("items must be an array"))
	}
	entries := []dispatcher.Entry{}
	err := s.elements(func() error {
		if len(entries) == api.MaxRequestItems {
			return problemf(http.StatusRequestEntityTooLarge, "the request has over %d items; NDJSON streams any number", api.MaxRequestItems)
		}
		entries = append(entries, dispatcher.Entry{Item: defaults})
		return s.item(&entries[len(entries)-1])
	})
	return entries, err
}

func (h *handler) run(w http.ResponseWriter, r *http.Request, tenant store.Tenant) error {
	p := paramsOf(r)
	options, defaults := p.batchOptions(), api.Item{Script: r.PathValue("name"), Version: p.version(), Release: p.Get("release")}
	if p.err != nil {
		return p.err
	}
	body, err := h.readBody(w, r, tenant, api.MaxRequestBytes)
	if err != nil {
		return err
	}
	defer body.release()
	var s scanner
	var entry dispatcher.Entry
	err = s.scan(body.data, func() error {
		entry = dispatcher.Entry{Item: defaults}
		return s.item(&entry)
	})
	if err != nil {
		return malformed(err)
	}
	if entry.Script != defaults.Script && entry.Refusal == nil {
		return badRequest("the item names the script %.140q, and the path another", entry.Script)
	}

	id, envelope, err := h.dispatcher.RunOne(r.Context(), tenant, dispatcher.Request{
		Timeout: options.Timeout, Now: options.Now, Idempotency: body.idempotency, Items: dispatcher.Entries(entry),
	})
	if body.release(); err == nil {
		err = h.answerWithEnvelope(w, r, tenant, id, envelope, func(envelope []byte) ([]byte, error) {
			answer := append(make([]byte, 0, len(envelope)+64), `{"batch":"`+id.String()+`",`...)
			return append(answer, envelope[1:]...), nil
		})
	}
	if err == nil {
		return nil
	}
	problem := h.problemOf(r, tenant, err)
	if id != uuid.Nil {
		problem.Batch = id.String()
	}
	return problem
}

// answerWithEnvelope answers a single run with what format makes of its envelope.
func (h *handler) answerWithEnvelope(w http.ResponseWriter, r *http.Request, tenant store.Tenant, id uuid.UUID, envelope []byte, format func([]byte) ([]byte, error)) error {
	return h.answerWithinBudget(w, r, tenant, func() (_ []byte, err error) {
		if envelope == nil {
			if envelope, err = h.dispatcher.Envelope(r.Context(), tenant, id, 0); err != nil {
				return nil, err
			}
		}
		defer func() { envelope = nil }() // a wait for room must not hold it
		return format(envelope)
	})
}
