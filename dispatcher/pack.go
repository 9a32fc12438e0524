package dispatcher

import (
	"cmp"
	"slices"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// minPacks keeps a batch of few scripts spread over the slots from the start.
const minPacks = 8

// pack lets small chunks of one language share a task. A task costs as much as
// fifty small items, which a batch of many scripts would pay for every few.
func pack(chunks []store.Chunk) {
	type room struct {
		leader               int64
		chunks, items, bytes int
	}
	slices.SortFunc(chunks, func(a, b store.Chunk) int { return cmp.Compare(a.First, b.First) })
	most := min(wire.MaxTaskParts, len(chunks)/minPacks)
	open := map[api.Language]room{}
	for i := range chunks {
		chunk := &chunks[i]
		r := open[chunk.Language]
		if r.chunks == 0 || r.chunks >= most || r.items+chunk.Items > wire.MaxTaskItems || r.bytes+chunkBytes(chunk) > wire.MaxTaskBytes {
			r = room{leader: chunk.First}
		}
		chunk.Leader, chunk.Start = r.leader, r.items
		open[chunk.Language] = room{r.leader, r.chunks + 1, r.items + chunk.Items, r.bytes + chunkBytes(chunk)}
	}
}
