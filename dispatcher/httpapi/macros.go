package httpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/store"
)

// maxMacroErrors bounds the list of errors that are a macro's, not an item's.
const maxMacroErrors = 100

// appendMacroResult appends an envelope as openJII's clients read it, and returns the item's error.
func (s *scanner) appendMacroResult(b, envelope []byte) (_ []byte, failure *api.Error, err error) {
	defer s.forget()
	macro, output := []byte(`""`), []byte(nil)
	b = append(b, '{')
	err = s.scanOnce(envelope, func() error {
		return s.members(func(name []byte) error {
			value, err := s.value()
			switch string(name) {
			case "id", "warnings":
				b = fmt.Appendf(b, `"%s":%s,`, name, value)
			case "script":
				macro = value
			case "output":
				output = value
			case "error":
				err = cmp.Or(err, json.Unmarshal(value, &failure, api.LenientJSON))
			}
			return err
		})
	})
	b = append(append(b, `"macro_id":`...), macro...)
	if failure == nil && jsontext.Value(output).Kind() == '{' {
		return append(append(append(b, `,"success":true,"output":`...), output...), '}'), nil, err
	}
	failure = cmp.Or(failure, api.Errorf(api.CodeInvalidOutput, "the macro's result must be an object"))
	b = api.AppendString(append(b, `,"success":false,"error":`...), cmp.Or(failure.Message, string(failure.Code)))
	return append(api.AppendString(append(b, `,"code":`...), string(failure.Code)), '}'), failure, err
}

func (h *handler) executeMacro(w http.ResponseWriter, r *http.Request, tenant store.Tenant, body *wholeBody) error {
	var m macroRequest
	if err := m.readOne(body.data, r.PathValue("id")); err != nil {
		return err
	}
	id, envelope, err := h.dispatcher.RunOne(r.Context(), tenant, m.request(body))
	if err != nil {
		return err
	}
	body.release()
	w.Header().Set("Location", "/v1/batches/"+id.String())
	return h.answerWithEnvelope(w, r, tenant, id, envelope, func(envelope []byte) ([]byte, error) {
		result, _, err := new(scanner).appendMacroResult(nil, envelope)
		return result, err
	})
}

func (m *macroRequest) request(body *wholeBody) dispatcher.Request {
	return dispatcher.Request{Timeout: m.timeout, Idempotency: body.idempotency, Items: dispatcher.Entries(m.entries...)}
}

func (h *handler) executeMacros(w http.ResponseWriter, r *http.Request, tenant store.Tenant, body *wholeBody) error {
	batch, err := submitInTurn(r.Context(), h.budgetOf(tenant.ID).macroBatches, body.data, func() (api.Batch, error) {
		var m macroRequest
		if err := m.readBatch(body.data); err != nil {
			return api.Batch{}, err
		}
		// Waiting before the first byte lets an outage be a 503, and not an answer that breaks off.
		return h.dispatcher.RunAll(r.Context(), tenant, m.request(body))
	})
	if err != nil {
		return err
	}
	body.release()
	w.Header().Set("Location", "/v1/batches/"+batch.ID)

	stream, separator := newResultStream(w, jsonType), `{"success":true,"results":[`
	var s scanner
	var errors []string
	err = h.eachEnvelope(r, tenant, uuid.MustParse(batch.ID), dispatcher.ResultOptions{Limit: batch.Total}, func(envelope []byte) error {
		result, failure, err := s.appendMacroResult(append(stream.AvailableBuffer(), separator...), envelope)
		if err != nil {
			return err
		}
		ofMacro := failure != nil && (failure.Code == api.CodeScriptNotFound || failure.Code == api.CodeRuntimeUnavailable)
		if ofMacro && len(errors) < maxMacroErrors && !slices.Contains(errors, failure.Message) {
			errors = append(errors, failure.Message)
		}
		separator = ","
		_, err = stream.Write(result)
		return err
	})
	ending := []byte("]")
	if len(errors) > 0 {
		list, _ := json.Marshal(errors, api.LenientJSON) // strings always have a JSON form
		ending = append([]byte(`],"errors":`), list...)
	}
	if err == nil {
		_, err = stream.Write(append(ending, "}\n"...))
	}
	return stream.end(err)
}
