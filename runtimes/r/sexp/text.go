package sexp

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// R's strings cannot hold NUL, so a noncharacter stands for it. A second one
// escapes the two themselves, so that any text survives an echo.
const (
	nulStandIn = "\uFDD0"
	escape     = "\uFDD1"
	bothStart  = "\xef\xb7"
)

func hideNULs(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 && !bytes.Contains(text, []byte(bothStart)) {
		return text
	}
	return []byte(nulHider.Replace(string(text)))
}

// RestoreNULs turns text as R holds it into what it stands for.
func RestoreNULs(text []byte) []byte {
	if !bytes.Contains(text, []byte(bothStart)) {
		return text
	}
	return []byte(nulRestorer.Replace(string(text)))
}

var (
	nulHider    = strings.NewReplacer("\x00", nulStandIn, nulStandIn, escape+nulStandIn, escape, escape+escape)
	nulRestorer = strings.NewReplacer(nulStandIn, "\x00", escape+nulStandIn, nulStandIn, escape+escape, escape)
)

// fromLatin1 reads it as Windows-1252, as R does.
func fromLatin1(text []byte) []byte {
	decoded, _ := charmap.Windows1252.NewDecoder().Bytes(text) // every byte decodes
	return decoded
}
