package console

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
)

const (
	// groupedRows is how many stored rows of failures one page adds up. A row is
	// up to store.BlockItems items of one cause. Older ones are on the next page.
	groupedRows  = 25_000
	listedCauses = 100
)

// causes are the largest groups among the newest open failures.
type causes struct {
	Filter api.FailureFilter
	// Total counts the items of all groups, and Unlisted those of the groups left out.
	Total, Unlisted int64
	Groups          []cause
	Replay          replayForm
}

type cause struct {
	api.FailureGroup
	Replay replayForm
}

// replayForm is zero if the key may not replay.
type replayForm struct {
	// Action has the filter, since a form's fields would change a message's line breaks.
	Action string
	// Once makes a double click one replay.
	Once string
	// All says that the filter is the whole page's, and not one cause.
	All bool
}

func filterLink(path string, f api.FailureFilter) string {
	var code api.Code
	if len(f.Codes) > 0 {
		code = f.Codes[0]
	}
	return link(path, "batch", f.Batch, "script", f.Script, "version", f.Version, "code", code, "message", f.Message, "from", f.From, "to", f.To)
}

func (v *visit) failureFilter() (api.FailureFilter, error) {
	parseTime := func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
	from, badFrom := field(v, "from", "an RFC 3339 time", parseTime)
	to, badTo := field(v, "to", "an RFC 3339 time", parseTime)
	version, badVersion := v.number("version")
	filter := api.FailureFilter{
		Batch: v.Form.Get("batch"), Script: v.Form.Get("script"), Version: int(version), Message: v.Form.Get("message"), From: from, To: to,
	}
	if code := v.Form.Get("code"); code != "" {
		filter.Codes = []api.Code{api.Code(code)}
	}
	return filter, cmp.Or(badFrom, badTo, badVersion)
}

func (v *visit) replayForm(filter api.FailureFilter) replayForm {
	if !v.access.Allows(api.ScopeSubmit) {
		return replayForm{}
	}
	return replayForm{filterLink("/failures/replay", filter), rand.Text(), filter.Message == ""}
}

func (c *console) findCauses(v *visit, filter api.FailureFilter, limit int) (causes, error) {
	list, filter, err := c.dispatcher.NewestFailures(v.Context(), v.access.Tenant, filter, groupedRows, limit)
	found := causes{Filter: filter, Total: list.Total, Unlisted: list.Total, Replay: v.replayForm(filter)}
	for _, group := range list.Failures {
		filter.Script, filter.Version, filter.Codes, filter.Message = group.Script, group.Version, []api.Code{group.Code}, group.Message
		row := cause{FailureGroup: group}
		// An empty filter selects all, so it would replay other groups too.
		if group.Script != "" && group.Message != "" {
			row.Replay = v.replayForm(filter)
		}
		found.Groups, found.Unlisted = append(found.Groups, row), found.Unlisted-group.Count
	}
	return found, err
}

type failuresPage struct {
	causes
	Code     api.Code
	Codes    []api.Code
	Filtered bool
	Scripts  []scriptCauses
	Pager    pager
}

type scriptCauses struct {
	Name   string
	Exists bool
	Groups []cause
}

func (c *console) listFailures(v *visit) error {
	filter, err := v.failureFilter()
	if err != nil {
		return err
	}
	p := failuresPage{Code: api.Code(v.Form.Get("code")), Codes: api.Codes(), Filtered: filterLink("", filter) != ""}
	if p.causes, err = c.findCauses(v, filter, listedCauses); err != nil {
		return err
	}
	for _, group := range p.Groups {
		i := slices.IndexFunc(p.Scripts, func(s scriptCauses) bool { return s.Name == group.Script })
		if i < 0 {
			i, p.Scripts = len(p.Scripts), append(p.Scripts, scriptCauses{Name: group.Script})
		}
		s := &p.Scripts[i]
		s.Groups, s.Exists = append(s.Groups, group), s.Exists || (group.Version != 0 && group.Code != api.CodeScriptNotFound)
	}
	if !filter.To.IsZero() {
		newest := filter
		newest.To = time.Time{}
		p.Pager.First = filterLink("/failures", newest)
	}
	if !p.Filter.From.Equal(filter.From) {
		filter.To = p.Filter.From
		p.Pager.Next = filterLink("/failures", filter)
	}
	return v.show("failures", "Failures", p)
}

func (c *console) replay(v *visit) error {
	filter, err := v.failureFilter()
	if err != nil {
		return err
	}
	if !v.PostForm.Has("once") {
		return refusal(http.StatusBadRequest, "the form is incomplete; load the page again")
	}
	hash := sha256.Sum256([]byte(v.Form.Encode()))
	once := dispatcher.Idempotency{Key: fmt.Sprintf("console-%x", hash), Hash: func() []byte { return hash[:] }}
	batch, err := c.dispatcher.Replay(v.Context(), v.access.Tenant, api.ReplayRequest{FailureFilter: filter, Latest: v.PostForm.Has("latest")}, once)
	if err != nil {
		return err
	}
	return v.redirect("/batches/" + batch.ID)
}
