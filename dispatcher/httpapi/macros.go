package httpapi

import (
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

// macroResult is an envelope as openJII's clients read it.
type macroResult struct {
	ID       jsontext.Value `json:"id,omitzero"`
	MacroID  string         `json:"macro_id"`
	Success  bool           `json:"success"`
	Output   jsontext.Value `json:"output,omitzero"`
	Error    string         `json:"error,omitzero"`
	Code     api.Code       `json:"code,omitzero"`
	Warnings []string       `json:"warnings,omitempty"`
}

func macroResultOf(envelope []byte) (macroResult, error) {
	var e api.Envelope
	if err := json.Unmarshal(envelope, &e, api.LenientJSON); err != nil {
		return macroResult{}, err
	}
	if e.Success && jsontext.Value(e.Output).Kind() != '{' {
		e.Error = api.Errorf(api.CodeInvalidOutput, "the macro's result must be an object")
	}
	result := macroResult{ID: jsontext.Value(e.ID), MacroID: e.Script, Success: e.Error == nil, Warnings: e.Warnings}
	if result.Success {
		result.Output = jsontext.Value(e.Output)
	} else if result.Error, result.Code = e.Error.Message, e.Error.Code; result.Error == "" {
		result.Error = string(result.Code)
	}
	return result, nil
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
	result, err := macroResultOf(envelope)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/batches/"+id.String())
	return writeJSON(w, http.StatusOK, result)
}

func (m *macroRequest) request(body *wholeBody) dispatcher.Request {
	return dispatcher.Request{Timeout: m.timeout, Idempotency: body.idempotency, Items: dispatcher.Entries(m.entries...)}
}

func (h *handler) executeMacros(w http.ResponseWriter, r *http.Request, tenant store.Tenant, body *wholeBody) error {
	var m macroRequest
	if err := m.readBatch(body.data); err != nil {
		return err
	}
	batch, err := h.dispatcher.Submit(r.Context(), tenant, m.request(body))
	if err != nil {
		return err
	}
	body.release()
	w.Header().Set("Location", "/v1/batches/"+batch.ID)
	// Waiting first lets an outage be a 503, and not an answer that breaks off.
	id := uuid.MustParse(batch.ID)
	if _, err := h.dispatcher.Wait(r.Context(), tenant, id); err != nil {
		return err
	}

	stream, separator := newResultStream(w, jsonType), `{"success":true,"results":[`
	var errors []string
	err = h.dispatcher.Results(r.Context(), tenant, id, dispatcher.ResultOptions{Limit: batch.Total}, func(envelope []byte) error {
		result, err := macroResultOf(envelope)
		if err != nil {
			return err
		}
		ofMacro := result.Code == api.CodeScriptNotFound || result.Code == api.CodeRuntimeUnavailable
		if ofMacro && len(errors) < maxMacroErrors && !slices.Contains(errors, result.Error) {
			errors = append(errors, result.Error)
		}
		_, _ = stream.WriteString(separator) // the next write repeats its error
		separator = ","
		return json.MarshalWrite(stream, &result, api.LenientJSON)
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
