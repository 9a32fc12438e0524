package dispatcher

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/store"
)

// Item reads one item as it was accepted, with its envelope if it has one.
func (d *Dispatcher) Item(ctx context.Context, tenant store.Tenant, batch uuid.UUID, index int64) (api.StoredItem, error) {
	var item api.StoredItem
	err := d.readItems(ctx, tenant, batch, []int64{index}, func(h head, in *wire.Input) error {
		item = api.StoredItem{Index: index, Now: in.Now, Item: api.Item{ID: h.id, Script: h.script, Version: h.version, Release: h.release, TimeoutMS: in.TimeoutMS}}
		if h.refusal != nil && h.refusal.Code == api.CodeInvalidInput {
			item.Text = printable(string(in.Data), maxRefusedBytes)
		} else {
			item.Data, item.Context = in.Data, in.Context
		}
		return nil
	})
	if err != nil {
		return item, err
	}
	envelope, err := d.Envelope(ctx, tenant, batch, index)
	if envelope != nil {
		err = json.Unmarshal(envelope, &item.Result, api.LenientJSON)
	}
	return item, err
}

// smallInputs is the size up to which a chunk's inputs cost less than a query for them.
const smallInputs = 4 << 10

// storedChunk is a chunk with items that a reader still wants.
type storedChunk struct {
	store.ChunkHeads
	heads  []head
	inputs []wire.Input
}

func (d *Dispatcher) readInputs(ctx context.Context, tenant store.Tenant, batch uuid.UUID, c *storedChunk) (err error) {
	if c.Inputs == nil {
		if c.Inputs, err = d.store.Inputs(ctx, tenant.ID, batch, c.First); err != nil {
			return err
		}
	}
	c.inputs, err = wire.DecodeInputs(c.Inputs)
	return err
}

type chunkPosition struct {
	chunk    *storedChunk
	position int
}

// readItems visits the items with the given indexes, which must ascend and lie
// in one span. It holds a chunk's inputs only while it needs them.
func (d *Dispatcher) readItems(ctx context.Context, tenant store.Tenant, batch uuid.UUID, indexes []int64, visit func(head, *wire.Input) error) error {
	positions, err := d.locate(ctx, tenant, batch, indexes)
	if err != nil {
		return err
	}
	for _, index := range slices.Sorted(maps.Keys(positions)) {
		at := positions[index]
		delete(positions, index)
		if at.chunk.inputs == nil {
			if err := d.readInputs(ctx, tenant, batch, at.chunk); err != nil {
				return err
			}
		}
		if err := visit(at.chunk.heads[at.position], &at.chunk.inputs[at.position]); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dispatcher) locate(ctx context.Context, tenant store.Tenant, batch uuid.UUID, indexes []int64) (map[int64]chunkPosition, error) {
	chunks, err := d.store.Heads(ctx, tenant.ID, batch, indexes[0], indexes[len(indexes)-1], smallInputs)
	if err != nil {
		return nil, err
	}
	positions := make(map[int64]chunkPosition, len(indexes))
	for _, stored := range chunks {
		chunk := &storedChunk{ChunkHeads: stored}
		if chunk.heads, err = decodeHeads(stored.Heads, stored.Script, stored.Version); err != nil {
			return nil, err
		}
		for position, h := range chunk.heads {
			if _, wanted := slices.BinarySearch(indexes, h.index); wanted {
				positions[h.index] = chunkPosition{chunk, position}
			}
		}
	}
	if len(positions) < len(indexes) {
		return nil, fmt.Errorf("find item: %w", store.ErrNotFound)
	}
	return positions, nil
}
