package memory

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const wasmPage = 64 << 10

// eachPool runs test with every way of restoring that works on this machine.
func eachPool(t *testing.T, test func(*testing.T, *Pool)) {
	ways := []func() tracker{func() tracker { return nil }}
	for _, newTracker := range trackers() {
		if seesWrites(newTracker()) {
			ways = append(ways, newTracker)
		}
	}
	for _, newTracker := range ways {
		t.Run(fmt.Sprintf("%T", newTracker()), func(t *testing.T) { test(t, &Pool{newTracker: newTracker, maxIdle: 3}) })
	}
}

// scribble reads and writes at random: bytes, runs across pages, and zeros.
func scribble(rng *rand.Rand, memory []byte) {
	for n := rng.IntN(1 << rng.IntN(10)); n > 0 && len(memory) > 0; n-- {
		at := rng.IntN(len(memory))
		run := memory[at:min(len(memory), at+1+rng.IntN(1<<rng.IntN(15)))]
		switch rng.IntN(3) {
		case 0:
			clear(run)
		case 1:
			run[0] = memory[rng.IntN(len(memory))] + 1
		default:
			for i := range run {
				run[i] = byte(n + i)
			}
		}
	}
}

func requireEquals(t *testing.T, want, memory []byte) {
	t.Helper()
	require.True(t, bytes.Equal(want, memory[:len(want)]), "the memory differs from its image")
	require.Equal(t, len(memory)-len(want), bytes.Count(memory[len(want):], []byte{0}), "grown memory is not zero")
}

func TestMemoryEqualsItsImageAfterAnyWritesAndGrowth(t *testing.T) {
	eachPool(t, func(t *testing.T, pool *Pool) {
		const capacity = maxKeptGrowth + 96*wasmPage
		rng := rand.New(rand.NewPCG(1, 2))
		images, contents := []*Image{new(Image)}, [][]byte{nil}
		for step := range 400 {
			// Mostly the newest images, so that slots are reused as well as passed over.
			which := len(images) - 1 - rng.IntN(1+rng.IntN(len(images)))
			slot, err := pool.Get(images[which], capacity)
			require.NoError(t, err)

			size := images[which].Size() + wasmPage*rng.IntN(4)
			if rng.IntN(8) == 0 {
				size = capacity
			}
			memory := slot.Bytes(min(size, capacity))
			requireEquals(t, contents[which], memory)
			scribble(rng, memory)
			if step%30 == 0 {
				image, err := slot.Capture(len(memory), "")
				require.NoError(t, err)
				images, contents = append(images, image), append(contents, bytes.Clone(memory))
				scribble(rng, memory)
			}
			pool.Put(slot)
		}
		for i := len(images) - 1; i >= 0; i-- {
			pool.Release(images[i])
		}
		require.Empty(t, pool.idle)
	})
}

// script is an image that a test made, and what its memory must hold.
type script struct {
	image   *Image
	content []byte
}

func deriveScript(t *testing.T, pool *Pool, rng *rand.Rand, parent *Image, growth int, owner string) script {
	slot, err := pool.Get(parent, parent.Size()+growth)
	require.NoError(t, err)
	defer pool.Put(slot)
	memory := slot.Bytes(parent.Size() + growth)
	scribble(rng, memory)
	image, err := slot.Capture(len(memory), owner)
	require.NoError(t, err)
	return script{image, bytes.Clone(memory)}
}

func TestASlotThatPassesToAnotherScriptEqualsItAndStaysWithItsOwner(t *testing.T) {
	eachPool(t, func(t *testing.T, pool *Pool) {
		const capacity = 32 * wasmPage
		rng := rand.New(rand.NewPCG(3, 4))
		parents := []*Image{new(Image), deriveScript(t, pool, rng, new(Image), 8*wasmPage, "").image}
		newScript := func() script {
			return deriveScript(t, pool, rng, parents[rng.IntN(2)], wasmPage*(1+rng.IntN(6)), fmt.Sprint("tenant", rng.IntN(2)))
		}
		scripts := make([]script, 16)
		for i := range scripts {
			scripts[i] = newScript()
		}
		passes, lastImage := 0, map[*Slot]*Image{}
		for range 1500 {
			s := &scripts[rng.IntN(len(scripts))]
			if rng.IntN(50) == 0 { // a slot may outlive the image that it was mapped from
				pool.Release(s.image)
				*s = newScript()
			}
			slot, err := pool.Get(s.image, capacity)
			require.NoError(t, err)
			if last := lastImage[slot]; last != nil && last != s.image {
				require.Equal(t, last.family.owner, s.image.family.owner)
				passes++
			}
			lastImage[slot] = s.image
			memory := slot.Bytes(s.image.Size() + wasmPage*rng.IntN(8))
			requireEquals(t, s.content, memory)
			scribble(rng, memory)
			pool.Put(slot)
		}
		require.Equal(t, pool.newTracker() != nil, passes > 100, "%d slots passed", passes)
	})
}

// countingTracker counts the scans that were not skipped.
type countingTracker struct {
	tracker
	scans int
}

func (c *countingTracker) written(memory []byte) ([]span, error) {
	c.scans++
	return c.tracker.written(memory)
}

func TestARareWriteAmongItemsThatFaultNoPageIsUndone(t *testing.T) {
	eachPool(t, func(t *testing.T, pool *Pool) {
		const items, capacity = 1500, 64 * wasmPage
		rng := rand.New(rand.NewPCG(5, 6))
		s := deriveScript(t, pool, rng, new(Image), capacity/2, "")
		want := slices.Concat(s.content, make([]byte, capacity/2))
		counter := &countingTracker{tracker: pool.newTracker()}
		if counter.tracker != nil {
			pool = &Pool{newTracker: func() tracker { return counter }, maxIdle: 1}
		}
		rare := 0
		for item := range items {
			slot, err := pool.Get(s.image, capacity)
			require.NoError(t, err)
			memory := slot.Bytes(max(s.image.Size(), rare+1))
			if memory[0] != want[0] || memory[rare] != want[rare] {
				t.Fatalf("item %d sees a write of an earlier one", item)
			}
			if memory[0]++; item%20 == 0 {
				rare = rng.IntN(capacity)
				slot.Bytes(max(s.image.Size(), rare+1))[rare]++
			}
			pool.Put(slot)
		}
		if counter.tracker != nil {
			canSkip := pageFaults() > 0 && pool.idle[0].private.unmerged
			require.Equal(t, canSkip, counter.scans < items, "%d scans", counter.scans)
		}
	})
}

func TestAnItemThatWritesEverythingLeavesNothing(t *testing.T) {
	eachPool(t, func(t *testing.T, pool *Pool) {
		want := bytes.Repeat([]byte{7}, maxPrivateBytes+wasmPage)
		image, err := new(Image).derive(want, []span{{0, len(want)}})
		require.NoError(t, err)
		defer pool.Release(image)
		for range 2 {
			slot, err := pool.Get(image, 2*len(want))
			require.NoError(t, err)
			memory := slot.Bytes(2 * len(want))
			requireEquals(t, want, memory)
			for at := 0; at < len(memory); at += pageSize {
				memory[at] = 1
			}
			pool.Put(slot)
		}
	})
}

func TestAnImageStoresOnlyWhatDiffersFromItsParent(t *testing.T) {
	memory := bytes.Repeat([]byte{7}, 64*wasmPage)
	everything := []span{{0, len(memory)}}
	parent, err := new(Image).derive(memory, everything)
	require.NoError(t, err)
	defer parent.close()
	memory[0], memory[len(memory)-1] = 1, 1
	child, err := parent.derive(memory, everything)
	require.NoError(t, err)
	defer child.close()
	require.Equal(t, int64(2*pageSize), child.Stored())
}

func TestOneLargeItemDoesNotSlowThoseAfterIt(t *testing.T) {
	eachPool(t, func(t *testing.T, pool *Pool) {
		image := &Image{size: 64 * wasmPage}
		defer pool.Release(image)
		var slot *Slot
		for item := range 2 * copiesPerFault {
			var err error
			slot, err = pool.Get(image, image.size)
			require.NoError(t, err)
			if slot.Bytes(image.size)[0] = 1; item == 1 {
				clear(slot.Bytes(image.size))
			}
			pool.Put(slot)
		}
		require.Less(t, slot.uses, 2*copiesPerFault-2, "the slot was never remapped")
	})
}
