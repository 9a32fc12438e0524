// Package engine runs scripts of any language, and keeps the recently used ones
// loaded. The executor and `petri run` share it.
package engine

import (
	"context"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// Config sets up an Engine.
type Config struct {
	// CacheDir holds compiled machine code and installed runtimes. Whoever can
	// write there can run code as this process. Empty means [DefaultCacheDir].
	CacheDir string
}

// Source is a script as its author gave it.
type Source struct {
	Language api.Language
	Code     []byte
	Limits   api.Limits
	// Owner is the tenant, if there is more than one.
	Owner string
}

// RuntimeInfo describes one language's runtime.
type RuntimeInfo struct {
	Language api.Language   `json:"language"`
	Version  string         `json:"version"`
	State    runtimes.State `json:"state"`
}

// Engine is safe for concurrent use.
type Engine struct {
	runtimes map[api.Language]runtimes.Runtime
	scripts  *cache
}

// New makes an engine. It compiles nothing until a script is loaded.
func New(config Config) (*Engine, error) {
	dir, err := prepareCacheDir(config.CacheDir)
	if err != nil {
		return nil, err
	}
	return &Engine{runtimes: languages(dir), scripts: newCache(maxCachedScripts, maxCachedBytes)}, nil
}

// Runtimes lists the runtimes, lightest first.
func (e *Engine) Runtimes() []RuntimeInfo {
	var infos []RuntimeInfo
	for _, language := range api.Languages() {
		runtime, ok := e.runtimes[language]
		if !ok {
			continue
		}
		info := RuntimeInfo{Language: language, Version: runtime.Version(), State: runtimes.Ready}
		if installer, ok := runtime.(runtimes.Installer); ok {
			info.State = installer.State()
		}
		infos = append(infos, info)
	}
	return infos
}

// Install does a language's slow set-up now; see [runtimes.Installer].
func (e *Engine) Install(ctx context.Context, language api.Language, from string) error {
	runtime, err := e.runtime(language)
	if err != nil {
		return err
	}
	if installer, ok := runtime.(runtimes.Installer); ok {
		return installer.Install(ctx, from)
	}
	return nil
}

// Load returns the script that key identifies, and calls source for it unless
// it is cached. Callers with one key share one load. The error is an *api.Error
// when it should be each item's outcome. The caller must release the script.
func (e *Engine) Load(ctx context.Context, key string, source func(context.Context) (Source, error)) (*Script, error) {
	return e.scripts.acquire(ctx, key, func(ctx context.Context) (runtimes.Script, error) {
		script, err := source(ctx)
		if err != nil {
			return nil, err
		}
		runtime, err := e.runtime(script.Language)
		if err != nil {
			return nil, err
		}
		if limit := script.Language.MaxSourceBytes(); len(script.Code) > limit {
			return nil, api.Errorf(api.CodeCompileError, "the script is %d bytes; the limit is %d", len(script.Code), limit)
		}
		return runtime.Load(runtimes.WithOwner(ctx, script.Owner), script.Code, script.Limits.WithDefaults())
	})
}

// KeepLoaded lets idle scripts hold so many bytes, if that is more than they may now.
func (e *Engine) KeepLoaded(bytes int64) { e.scripts.widen(bytes) }

// Close frees every script that is not in use, and the others as they are released.
func (e *Engine) Close() { e.scripts.close() }

func (e *Engine) runtime(language api.Language) (runtimes.Runtime, error) {
	runtime, ok := e.runtimes[language]
	if !ok {
		return nil, api.Errorf(api.CodeRuntimeUnavailable, "there is no runtime for the language %q", language)
	}
	return runtime, nil
}
