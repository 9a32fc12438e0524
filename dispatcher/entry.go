package dispatcher

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/petri-run/petri/api"
)

const (
	maxIDBytes = 4 << 10
	// maxRefusedBytes is how much of an invalid input is kept to look at.
	maxRefusedBytes = 64 << 10
)

// checkEntry returns the invalid_input error of an entry, if it has one.
func checkEntry(e *Entry) *api.Error {
	switch {
	case e.Refusal != nil:
		return e.Refusal
	case !isVersion(e.Version):
		return api.Errorf(api.CodeInvalidInput, "version is %d; it must be from 1 to %d", e.Version, math.MaxInt32)
	case e.Version != 0 && e.Release != "":
		return api.Errorf(api.CodeInvalidInput, "an item has either a version or a release")
	case e.Script == "":
		return api.Errorf(api.CodeInvalidInput, "script is missing")
	case len(e.Data) == 0:
		return api.Errorf(api.CodeInvalidInput, "data is missing")
	case e.TimeoutMS < 0:
		return api.Errorf(api.CodeInvalidInput, "timeout_ms is %d; it must be positive", e.TimeoutMS)
	}
	if problem := checkID(e.ID); problem != nil {
		return problem
	}
	return api.CheckScannedInput(e.Data, e.Context)
}

func isVersion(n int) bool { return n >= 0 && n <= math.MaxInt32 }

// checkID admits only what an envelope can carry unread on one line.
func checkID(id []byte) *api.Error {
	switch {
	case len(id) == 0:
		return nil
	case len(id) > maxIDBytes:
		return api.Errorf(api.CodeInvalidInput, "id is %d bytes; the limit is %d", len(id), maxIDBytes)
	case !strings.ContainsRune(`"-0123456789`, rune(id[0])):
		return api.Errorf(api.CodeInvalidInput, "id must be a string or a number")
	case !utf8.Valid(id):
		return api.Errorf(api.CodeInvalidInput, "id is not UTF-8 text")
	}
	return nil
}

func scriptNotFound(name string, version int) *api.Error {
	if version != 0 {
		return api.Errorf(api.CodeScriptNotFound, "there is no version %d of the script %q", version, name)
	}
	return api.Errorf(api.CodeScriptNotFound, "there is no script named %q", name)
}

// printable cuts text to at most limit bytes that a Postgres text column takes.
func printable(text string, limit int) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "")
	}
	return text
}
