package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const firstDraft = "// json is the item's data. What the script returns is its result.\nreturn {sum: json.a + json.b};\n"

// editor is the form as it stands, and what came of sending it.
type editor struct {
	Name     string
	Language api.Language
	Source   string
	// Base is the version whose limits and hosts the draft keeps; it is 0 for a new script.
	Base int
	// Past says to run on the item that Batch and Index name, in place of Data and Context.
	Past                        bool
	Data, Context, Batch, Index string
	Items                       string

	Outcome *outcome
	// Input is the data of the past item that Outcome is of.
	Input      string
	Comparison *api.Comparison
	Problem    *api.Problem
	// Lines are those around the one that does not compile.
	Lines []sourceLine
}

// Languages are those that can be edited as text.
func (editor) Languages() []api.Language {
	return slices.DeleteFunc(api.Languages(), func(l api.Language) bool { return l == api.Wasm })
}

func (e editor) render(v *visit, status int) error {
	if e.Base == 0 {
		return v.render(status, "editor", "New script", e)
	}
	return v.render(status, "editor", "Edit "+e.Name, e)
}

func (c *console) showEditor(v *visit) error {
	e := editor{
		Name: v.PathValue("name"), Language: api.JavaScript, Source: firstDraft, Data: `{"a": 1, "b": 2}`,
		Batch: v.Form.Get("batch"), Index: v.Form.Get("index"), Past: v.Form.Has("batch"), Items: strconv.Itoa(api.DefaultCompareItems),
	}
	if e.Name == "" {
		return e.render(v, http.StatusOK)
	}
	version, err := v.number("version")
	if err != nil {
		return err
	}
	script, err := c.readScript(v, e.Name, int(version))
	if err != nil {
		return err
	}
	if script.Language == api.Wasm {
		return refusal(http.StatusUnprocessableEntity, "a WebAssembly module cannot be edited as text; use `petri script compare` and `petri script push`")
	}
	e.Language, e.Source, e.Base, e.Data = script.Language, script.Source, script.Version, "{}"
	if !e.Past && v.access.Allows(api.ScopeRead) {
		// A script's newest inputs are the likeliest to be of use.
		recent, err := c.store.RecentChunks(v.Context(), v.access.ID, e.Name, store.NewestChunk(), uuid.Nil, 1)
		if err != nil {
			return err
		}
		for _, chunk := range recent {
			e.Past, e.Batch, e.Index = true, chunk.Batch.String(), strconv.FormatInt(chunk.First, 10)
		}
	}
	return e.render(v, http.StatusOK)
}

// submitDraft shows a refusal within the editor, so that no typing is lost.
func (c *console) submitDraft(v *visit) error {
	form := v.PostForm
	base, err := v.number("base")
	if err != nil {
		return err
	}
	e := editor{
		Name: cmp.Or(v.PathValue("name"), strings.TrimSpace(form.Get("name"))), Language: api.Language(form.Get("language")),
		Source: strings.ReplaceAll(form.Get("source"), "\r\n", "\n"), // a form sends every line break as CRLF
		Base:   int(base), Past: form.Get("input") == "past", Data: form.Get("data"), Context: form.Get("context"),
		Batch: strings.TrimSpace(form.Get("batch")), Index: form.Get("index"), Items: form.Get("items"),
	}
	spec, err := c.specOf(v, &e)
	switch action := form.Get("do"); {
	case err != nil:
	case action == "push":
		if err = c.push(v, &e, spec); err == nil {
			return nil
		}
	case action == "compare":
		err = c.compare(v, &e, spec)
	default:
		err = c.try(v, &e, spec)
	}
	if err != nil {
		e.Problem = c.explain(v, err)
		e.Lines = linesAround(e.Source, e.Problem.Line)
		return e.render(v, e.Problem.Status)
	}
	return e.render(v, http.StatusOK)
}

func (c *console) specOf(v *visit, e *editor) (api.ScriptSpec, error) {
	spec := api.ScriptSpec{Language: e.Language, Source: e.Source}
	if e.Base == 0 {
		return spec, nil
	}
	base, err := c.store.Script(v.Context(), v.access.ID, e.Name, e.Base)
	spec.Limits, spec.AllowHosts = base.Limits, base.AllowHosts
	return spec, err
}

func (c *console) push(v *visit, e *editor, spec api.ScriptSpec) error {
	if e.Base == 0 {
		// Someone who means to start a script must not replace one that is in use.
		if _, err := c.store.Script(v.Context(), v.access.ID, e.Name, 0); err == nil {
			return refusal(http.StatusConflict, "there is already a script named %q; choose another name, or edit that one", e.Name)
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	script, err := c.dispatcher.Push(v.Context(), v.access.Tenant, e.Name, spec)
	if err != nil {
		return err
	}
	return v.redirect(link("/scripts/"+script.Name, "version", script.Version, "against", script.Version-1, "pushed", true))
}

func (c *console) try(v *visit, e *editor, spec api.ScriptSpec) error {
	index, err := v.number("index")
	if err = cmp.Or(v.need(api.ScopeRead), err); err != nil {
		return err
	}
	request := api.TryRequest{ScriptSpec: spec, Batch: e.Batch, Index: index}
	if !e.Past {
		request = api.TryRequest{ScriptSpec: spec, Data: []byte(strings.TrimSpace(e.Data)), Context: []byte(strings.TrimSpace(e.Context))}
	}
	envelope, err := c.dispatcher.Try(v.Context(), v.access.Tenant, cmp.Or(e.Name, "draft"), request)
	if err != nil {
		return err
	}
	if e.Outcome = describeOutcome(envelope, e.Source); !e.Past {
		return nil
	}
	item, err := c.dispatcher.Item(v.Context(), v.access.Tenant, uuid.MustParse(e.Batch), index) // Try has parsed it
	e.Input = indent(item.Data)
	return err
}

func (c *console) compare(v *visit, e *editor, spec api.ScriptSpec) error {
	items, err := v.number("items")
	if err = cmp.Or(v.need(api.ScopeRead), err); err != nil {
		return err
	}
	comparison, err := c.dispatcher.Compare(v.Context(), v.access.Tenant, e.Name, api.CompareRequest{ScriptSpec: spec, Items: int(items)})
	if err == nil {
		e.Comparison = &comparison
	}
	return err
}

type changeGroup struct {
	Kind    api.ChangeKind
	Count   int
	Changes []api.Change
}

// ChangeGroups has the comparison's changes of each kind that occurred.
func (e editor) ChangeGroups() (groups []changeGroup) {
	for _, change := range e.Comparison.Changes {
		if len(groups) == 0 || groups[len(groups)-1].Kind != change.Kind {
			groups = append(groups, changeGroup{Kind: change.Kind, Count: e.Comparison.Count(change.Kind)})
		}
		last := &groups[len(groups)-1]
		last.Changes = append(last.Changes, change)
	}
	return groups
}
