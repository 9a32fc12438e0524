package dispatcher

import (
	"bytes"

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
	if chunk != nil && chunkBytes(chunk)+len(h.id)+len(in.Data)+len(in.Context) > wire.MaxTaskBytes {
		c.seal(key)
		chunk = nil
	}
	if chunk == nil {
		chunk = &store.Chunk{First: h.index, ScriptID: key.script}
		if !key.refused {
			chunk.Language, chunk.Limits = script.Language, script.limits
		}
		if c.open == nil {
			c.open = map[chunkKey]*store.Chunk{}
		}
		c.open[key] = chunk
	}

	c.openBytes -= chunkBytes(chunk)
	chunk.Heads, chunk.Inputs = appendHead(chunk.Heads, h), wire.AppendInput(grow(chunk.Inputs, len(in.Data)+len(in.Context)), in)
	c.openBytes += chunkBytes(chunk)
	chunk.Last = h.index
	if chunk.Items++; chunk.Items == wire.MaxTaskItems {
		c.seal(key)
	}
}

// grow makes room for an input by doubling; append's own steps would copy a chunk five times.
func grow(list []byte, size int) []byte {
	buffer := bytes.NewBuffer(list)
	buffer.Grow(size + 64)
	return buffer.Bytes()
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
	return sealed
}
