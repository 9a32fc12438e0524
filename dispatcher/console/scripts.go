package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

const listedScripts = 200

type scriptList struct {
	Kinds    []choice
	Archived bool
	Search   string
	Scripts  []scriptRow
	Unlisted int
}

type scriptRow struct {
	api.Script
	Week api.UsageTotals
}

func (c *console) listScripts(v *visit) error {
	scripts, err := c.store.Scripts(v.Context(), v.access.ID)
	if err != nil {
		return err
	}
	var usage api.Usage
	if v.access.Allows(api.ScopeRead) {
		if usage, err = c.store.Usage(v.Context(), v.access.ID, store.UsageQuery{From: time.Now().AddDate(0, 0, -6)}); err != nil {
			return err
		}
	}
	week := totalsByScript(usage)
	list := scriptList{Archived: v.Form.Has("archived"), Search: strings.TrimSpace(v.Form.Get("search"))}
	list.Kinds = []choice{{"In use", "/scripts", !list.Archived}, {"Archived", link("/scripts", "archived", true), list.Archived}}
	search := strings.ToLower(list.Search)
	for _, script := range scripts {
		switch {
		case script.Archived != list.Archived || !strings.Contains(strings.ToLower(script.Name), search):
		case len(list.Scripts) == listedScripts:
			list.Unlisted++
		default:
			list.Scripts = append(list.Scripts, scriptRow{script.Script, week[script.Name]})
		}
	}
	return v.show("scripts", "Scripts", list)
}

type scriptPage struct {
	api.Script
	Latest int
	// Versions are those around the one shown, newest first.
	Versions []store.Script
	Views    []choice
	// Against is the version that Lines are a diff from, or nil if they are the source.
	Against   *api.Script
	Lines     []sourceLine
	Effective api.Limits
	Pushed    bool
}

// readScript reads a version with its source, unless that is a module. Version 0 is the latest.
func (c *console) readScript(v *visit, name string, version int) (api.Script, error) {
	script, err := c.store.Script(v.Context(), v.access.ID, name, version)
	if err != nil || script.Language == api.Wasm {
		return script.Script, err
	}
	return c.dispatcher.Script(v.Context(), v.access.Tenant, name, script.Version)
}

func (c *console) showScript(v *visit) error {
	version, badVersion := v.number("version")
	against, badAgainst := v.number("against")
	if err := cmp.Or(badVersion, badAgainst); err != nil {
		return err
	}
	script, err := c.readScript(v, v.PathValue("name"), int(version))
	if err != nil {
		return err
	}
	versions, err := c.store.Versions(v.Context(), v.access.ID, script.Name)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(versions, func(s store.Script) bool { return s.Version == script.Version })
	p := scriptPage{
		Script: script, Latest: versions[0].Version, Versions: versions[max(0, at-10):min(len(versions), at+20)],
		Effective: script.Limits.WithDefaults(), Pushed: v.Form.Has("pushed"),
	}
	if script.Version > 1 {
		path := "/scripts/" + script.Name
		p.Views = []choice{
			{"Source", link(path, "version", script.Version), against == 0},
			{"Changes", link(path, "version", script.Version, "against", script.Version-1), against != 0},
		}
	}
	if against == 0 {
		p.Lines = bounded(listLines(script.Source, 1, maxListedLines+1))
		return v.show("script", script.Name, p)
	}
	earlier, err := c.readScript(v, script.Name, int(against))
	if err != nil {
		return err
	}
	p.Against = &earlier
	if p.Lines, err = diffLines(earlier.Source, script.Source); err != nil {
		return err
	}
	return v.show("script", script.Name, p)
}

// SettingChanges says in words how the two versions differ, apart from their source.
func (p scriptPage) SettingChanges() (changes []string) {
	describe := func(s *api.Script) [][2]string {
		l := s.Limits.WithDefaults()
		return [][2]string{
			{"Language", string(s.Language)}, {"Time limit", span(l.Timeout())}, {"Fuel", count(l.Fuel)}, {"Memory", size(l.MemoryBytes)},
			{"Result size", size(l.OutputBytes)}, {"Hosts", cmp.Or(strings.Join(s.AllowHosts, ", "), "none")},
		}
	}
	after := describe(&p.Script)
	for i, before := range describe(p.Against) {
		if before != after[i] {
			changes = append(changes, before[0]+": "+before[1]+" → "+after[i][1])
		}
	}
	return changes
}

func (c *console) archiveScript(v *visit) error {
	script, err := c.store.SetArchived(v.Context(), v.access.ID, v.PathValue("name"), !v.PostForm.Has("restore"))
	if err != nil {
		return err
	}
	return v.redirect("/scripts/" + script.Name)
}
