// Package local runs a script file over items in this process, with no server.
package local

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/cmd/petri/textfile"
	"github.com/petri-run/petri/runtimes/engine"
)

// File is a script as read from disk.
type File struct {
	Path string
	engine.Source
}

// ReadFile reads the script at path, whose extension tells its language.
func ReadFile(path string, limits api.Limits) (File, error) {
	language, ok := api.LanguageOfFile(path)
	if !ok {
		return File{}, fmt.Errorf("%s: a script's file must end in .json (JSONLogic), .wasm, .js, .ts, .py or .R", path)
	}
	read := textfile.Read
	if language == api.Wasm {
		read = textfile.ReadBinary
	}
	code, err := read(path, language.MaxSourceBytes())
	if err == nil && language != api.Wasm && !utf8.Valid(code) {
		err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return File{Path: path, Source: engine.Source{Language: language, Code: code, Limits: limits}}, err
}

// Name is the file's name without its directory and extension.
func (f File) Name() string {
	return strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
}

// Spec is the script as a server takes it.
func (f File) Spec() (api.ScriptSpec, error) {
	spec := api.ScriptSpec{Language: f.Language, Source: string(f.Code), Limits: f.Limits}
	if f.Language == api.Wasm {
		spec.Source = base64.StdEncoding.EncodeToString(f.Code)
	}
	return spec, f.Limits.Validate()
}

// Load compiles the script. The caller must release it.
func (f File) Load(ctx context.Context, scripts *engine.Engine) (*engine.Script, error) {
	script, err := scripts.Load(ctx, f.Path, func(context.Context) (engine.Source, error) { return f.Source, nil })
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return nil, f.Blame(failure.Code, failure.Line, failure.Message)
	}
	return script, err
}

// Blame words a fault of the script as compilers do, so that editors can jump to it.
func (f File) Blame(code api.Code, line int, message string) error {
	if line > 0 {
		return fmt.Errorf("%s:%d: %s: %s", f.Path, line, code, message)
	}
	return fmt.Errorf("%s: %s: %s", f.Path, code, message)
}
