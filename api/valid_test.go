package api_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func TestPlainTextEndsAtTheFirstSpecialByte(t *testing.T) {
	for _, filler := range []byte{' ', '!', '#', '[', ']', 0x7f, 0x80, 0xa2, 0xdc, 0xff} {
		for c := range 256 {
			for at := range 16 {
				text, want := bytes.Repeat([]byte{filler}, 24), 20
				if text[at], text[want] = byte(c), '"'; c < ' ' || c == '"' || c == '\\' {
					want = at
				}
				require.Equal(t, want, api.SkipPlainText(text, 0), "%q", text)
			}
		}
	}
}
