package dispatcher

import (
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// maxOpenBytes bounds the chunks that are still filling, however many scripts take turns.
const maxOpenBytes = 16 << 20

// chunker groups items by script into chunks that each fit one message.
type chunker struct {
	open      map[chunkKey]*store.Chunk
	openBytes int
	// sealed are finished and not yet stored.
	sealed      []store.Chunk
	sealedBytes int
}

type chunkKey struct {
	script  int64
	refused bool
}

// add takes the next item of the batch. The script is nil if it does not exist.
func (c *chunker) add(script *pinnedScript, h *head, in *wire.Input) {
	if h.index%store.Span == 0 || c.openBytes > maxOpenBytes {
		c.sealAll()
	}
	key := chunkKey{refused: h.refusal != nil}
	if script != nil {
		key.script = script.ID
	}
	chunk := c.open[key]
	room := 0
	if chunk != nil && (chunk.Items == wire.MaxTaskItems || chunkBytes(chunk)+len(h.id)+len(in.Data)+len(in.Context) > wire.MaxTaskBytes) {
		c.seal(key)
		// The next is likely to be as large, and growing it step by step would copy it five times.
		chunk, room = nil, min(len(chunk.Inputs)*9/8, wire.MaxTaskBytes)
	}
	if chunk == nil {
		chunk = &store.Chunk{First: h.index, ScriptID: key.script, Inputs: make([]byte, 0, room)}
		if !key.refused {
			chunk.Language, chunk.Limits = script.Language, script.limits
		}
		if c.open == nil {
			c.open = map[chunkKey]*store.Chunk{}
		}
		c.open[key] = chunk
	}

	c.openBytes -= chunkBytes(chunk)
	chunk.Heads, chunk.Inputs = appendHead(chunk.Heads, h), wire.AppendInput(chunk.Inputs, in)
	c.openBytes += chunkBytes(chunk)
	chunk.Last = h.index
	chunk.Items++
}

func chunkBytes(chunk *store.Chunk) int { return len(chunk.Heads) + len(chunk.Inputs) }

func (c *chunker) seal(key chunkKey) {
	chunk := c.open[key]
	delete(c.open, key)
	c.sealed = append(c.sealed, *chunk)
	c.openBytes -= chunkBytes(chunk)
	c.sealedBytes += chunkBytes(chunk)
}

func (c *chunker) sealAll() {
	for key := range c.open {
		c.seal(key)
	}
}

// take hands over the sealed chunks.
func (c *chunker) take() []store.Chunk {
	sealed := c.sealed
	c.sealed, c.sealedBytes = nil, 0
	pack(sealed)
	return sealed
}
