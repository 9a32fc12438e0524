package query_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

func TestOnlyZeroValuesAreLeftOut(t *testing.T) {
	require.Empty(t, query.Of("a", "", "b", api.Code(""), "c", 0, "d", int64(0), "e", 0.0, "f", false, "g", time.Time{}.Local()))
	require.Equal(t, "a=0+%26&b=timeout&c=-1&e=0.5&f=true&g=2030-01-31T12%3A00%3A00.000001Z",
		query.Of("a", "0 &", "b", api.CodeTimeout, "c", -1, "e", 0.5, "f", true, "g", time.Date(2030, 1, 31, 12, 0, 0, 1000, time.UTC)).Encode())
}
