package console

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADiffsNumbersPointIntoBothVersions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var before []string
		for i := range 60 {
			before = append(before, fmt.Sprint("line ", i))
		}
		after := slices.Clone(before)
		for i := range 1 + random.IntN(4) {
			at := random.IntN(len(after) - 3)
			after = slices.Replace(after, at, at+random.IntN(3), slices.Repeat([]string{fmt.Sprint("new ", i)}, 1+random.IntN(2))...)
		}
		lines, err := diffLines(strings.Join(before, "\n"), strings.Join(after, "\n"))
		require.NoError(t, err)
		require.NotEmpty(t, lines)
		for _, line := range lines {
			if line.Mark != "gap" && line.Mark != "added" {
				require.Equal(t, before[line.Old-1], line.Text)
			}
			if line.Mark != "gap" && line.Mark != "removed" {
				require.Equal(t, after[line.Number-1], line.Text)
			}
		}
	}
}
