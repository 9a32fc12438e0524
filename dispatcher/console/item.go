package console

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/console/plot"
	"github.com/petri-run/petri/store"
)

const (
	maxShownBytes = 64 << 10
	// maxPlottedBytes bounds the numbers that are read for one page.
	maxPlottedBytes = 16 << 20
)

type itemPage struct {
	api.StoredItem
	Batch api.Batch
	// Editable says that the editor can run a draft of the item's script on it.
	Editable       bool
	Input, Context string
	Outcome        *outcome
	Pager          pager
}

// outcome is an envelope with what it takes to show it.
type outcome struct {
	*api.Envelope
	Text   string
	Sparks []plot.Spark
	// Lines are those around the one that failed.
	Lines []sourceLine
}

func describeOutcome(e *api.Envelope, source string) *outcome {
	o := &outcome{Envelope: e, Text: indent(e.Output)}
	if len(e.Output) <= maxPlottedBytes {
		o.Sparks = plot.Sparks(e.Output)
	}
	if e.Error != nil {
		o.Lines = linesAround(source, e.Error.Line)
	}
	return o
}

// numericArray cannot match within a string, where a line break is escaped.
var numericArray = regexp.MustCompile(`\[\n[-+.,\s\deEnul]*\]`)

// indent lays out JSON for reading, with an array of numbers on one line. What is long is only cut.
func indent(value []byte) string {
	if len(value) > maxShownBytes {
		return excerpt(maxShownBytes, value)
	}
	indented, err := jsontext.AppendFormat(nil, value, api.LenientJSON, jsontext.WithIndent("  "))
	if err != nil || len(indented) > 8*maxShownBytes {
		return string(value)
	}
	return numericArray.ReplaceAllStringFunc(string(indented), func(array string) string {
		return "[" + strings.Join(strings.Fields(array[1:len(array)-1]), " ") + "]"
	})
}

func (c *console) findItem(v *visit) (api.Batch, api.StoredItem, error) {
	id, err := v.batchID()
	index, badIndex := parseNumber(v.PathValue("index"))
	if err != nil || badIndex != nil {
		return api.Batch{}, api.StoredItem{}, store.ErrNotFound
	}
	batch, err := c.store.Batch(v.Context(), v.access.ID, id)
	if err != nil {
		return batch, api.StoredItem{}, err
	}
	item, err := c.dispatcher.Item(v.Context(), v.access.Tenant, id, index)
	return batch, item, err
}

func (c *console) showItem(v *visit) error {
	batch, item, err := c.findItem(v)
	if err != nil {
		return err
	}
	p := itemPage{StoredItem: item, Batch: batch, Input: indent(item.Data), Context: indent(item.Context)}
	var source string
	if pinned(batch, item.Script, item.Version) {
		script, err := c.readScript(v, item.Script, item.Version)
		if err != nil {
			return err
		}
		source, p.Editable = script.Source, script.Language != api.Wasm && item.Data != nil
	}
	if item.Result != nil {
		p.Outcome = describeOutcome(item.Result, source)
	}
	if item.Index > 0 {
		p.Pager.Previous = itemPath(batch.ID, item.Index-1)
	}
	if item.Index+1 < batch.Total {
		p.Pager.Next = itemPath(batch.ID, item.Index+1)
	}
	return v.show("item", "Item "+count(item.Index), p)
}

// pinned reports whether a script that an item names exists, and is no draft.
func pinned(batch api.Batch, name string, version int) bool {
	for _, script := range batch.Scripts {
		if script.Name == name && script.Version == version {
			return version != 0
		}
	}
	return false
}

func itemPath(batch string, index int64) string {
	return fmt.Sprintf("/batches/%s/items/%d", batch, index)
}

func (c *console) downloadItem(v *visit) error {
	batch, item, err := c.findItem(v)
	if err != nil {
		return err
	}
	body, err := json.Marshal(item, api.LenientJSON)
	if err == nil {
		v.w.Header().Set("Content-Type", "application/json")
		v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%d.json"`, batch.ID, item.Index))
		_, _ = v.w.Write(body) // a browser that has left needs no answer
	}
	return err
}
