package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/store"
)

//go:embed templates static
var files embed.FS

// templates are parsed on first use, so that other commands start no later.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"link": link, "count": count, "counted": counted, "span": span, "millis": millis, "percent": percent, "size": size,
		"ago": ago, "utc": utc, "excerpt": excerpt, "shortID": shortID, "join": strings.Join, "words": words,
		"add": func(a, b int64) int64 { return a + b },
	}).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	pages := map[string]*template.Template{}
	entries, _ := files.ReadDir("templates/pages") // it is embedded
	for _, entry := range entries {
		page := template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/pages/"+entry.Name()))
		pages[strings.TrimSuffix(entry.Name(), ".html")] = page
	}
	return pages
})

// frame is what the layout shows around a page.
type frame struct {
	Title                         string
	Access                        store.Access
	Sections                      []choice
	CanRead, CanSubmit, CanScript bool
	Page                          any
}

// A choice is one of a row of links.
type choice struct {
	Label, Link string
	Current     bool
}

func (v *visit) render(status int, name, title string, page any) error {
	f := frame{
		Title: title, Access: v.access, Sections: v.sections(), Page: page,
		CanRead: v.access.Allows(api.ScopeRead), CanSubmit: v.access.Allows(api.ScopeSubmit), CanScript: v.access.Allows(api.ScopeScripts),
	}
	var body bytes.Buffer
	if err := templates()[name].Execute(&body, f); err != nil {
		return refusal(http.StatusInternalServerError, "this page cannot be shown: %v", err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w) // a browser that has left needs no answer
	return nil
}

func (v *visit) show(name, title string, page any) error {
	return v.render(http.StatusOK, name, title, page)
}

func (v *visit) sections() (sections []choice) {
	first, _, _ := strings.Cut(strings.Replace(v.URL.Path[1:], "new-script", "scripts", 1), "/")
	for _, s := range []choice{
		{Label: "Overview", Link: "/"}, {Label: "Batches", Link: "/batches"}, {Label: "Failures", Link: "/failures"},
		{Label: "Scripts", Link: "/scripts"}, {Label: "Usage", Link: "/usage"}, {Label: "Audit", Link: "/audit"},
	} {
		if v.access.Allows(api.ScopeRead) || (s.Link == "/scripts" && v.access.Allows(api.ScopeScripts)) {
			s.Current = s.Link == "/"+first
			sections = append(sections, s)
		}
	}
	return sections
}

func serveStatic(v *visit) error {
	name := v.PathValue("file")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		return refusal(http.StatusNotFound, "there is no such file")
	}
	v.w.Header().Set("Cache-Control", "no-cache")
	v.w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(v.w, v.Request, name, time.Time{}, bytes.NewReader(content))
	return nil
}
