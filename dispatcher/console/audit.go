package console

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
)

type auditPage struct {
	Filter   api.AuditFilter
	Filtered bool
	Kinds    []choice
	Entries  []api.AuditEntry
	Pager    pager
}

func parseText(text string) (string, error) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("not plain text")
	}
	return strings.TrimSpace(text), nil
}

func parseID(text string) (string, error) {
	id, err := uuid.Parse(text)
	return id.String(), err
}

func (c *console) showAudit(v *visit) error {
	script, badScript := field(v, "script", "plain text", parseText)
	host, badHost := field(v, "host", "plain text", parseText)
	batch, badBatch := field(v, "batch", "an id", parseID)
	before, badBefore := field(v, "before", "an id", parseID)
	if err := cmp.Or(badScript, badHost, badBatch, badBefore); err != nil {
		return err
	}
	filter := api.AuditFilter{Script: script, Host: host, Batch: batch, Before: before, Denied: v.Form.Has("denied"), Limit: pageRows}
	list, err := c.store.Audit(v.Context(), v.access.ID, filter)
	if err != nil {
		return err
	}
	at := func(denied bool, before string) string {
		return link("/audit", "script", script, "host", host, "batch", batch, "denied", denied, "before", before)
	}
	p := auditPage{
		Filter: filter, Filtered: at(filter.Denied, before) != "/audit", Entries: list.Entries,
		Kinds: []choice{{"All", at(false, ""), !filter.Denied}, {"Denied", at(true, ""), filter.Denied}},
	}
	if before != "" {
		p.Pager.First = at(filter.Denied, "")
	}
	if list.Next != "" {
		p.Pager.Next = at(filter.Denied, list.Next)
	}
	return v.show("audit", "Fetch audit", p)
}
