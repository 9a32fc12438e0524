package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// counter's "count" adds one to a global and one to a word of memory, grows the
// memory by a page, and returns 100 times the global plus the word.
func counter() Module {
	const i32Mul = 0x6c
	body := bin.Code{}.Op(bin.GlobalGet, 0).I32(1).Op(bin.I32Add).Op(bin.GlobalSet, 0).
		I32(0).I32(0).Op(bin.I32Load, 0, 0).I32(1).Op(bin.I32Add).Op(bin.I32Store, 0, 0).
		I32(1).Op(bin.MemoryGrow, 0).Op(bin.Drop).
		Op(bin.GlobalGet, 0).I32(100).Op(i32Mul).I32(0).Op(bin.I32Load, 0, 0).Op(bin.I32Add).Op(bin.End)
	zero := bin.Code{}.I32(0).Op(bin.End)
	return Module{Name: "a counter", Binary: (&bin.Module{
		Types: []bin.FuncType{{Results: bin.Types(bin.I32)}}, Funcs: []bin.Func{{Body: body}}, Memories: []bin.Limits{{Min: 1}},
		Globals: []bin.Global{{Type: bin.I32, Mutable: true, Init: zero}},
		Data:    []bin.Data{{Offset: zero, Bytes: []byte{5}}}, Exports: []bin.Export{{Name: "count"}},
	}).Encode()}
}

func count(in *Instance) error {
	value, err := in.Call("count")
	in.WriteOutput(fmt.Appendf(nil, "[%d,%d]", uint32(value), len(in.Memory())/bin.PageSize))
	return err
}

func TestEveryItemStartsFromItsSnapshot(t *testing.T) {
	program, err := NewHost(t.TempDir()).Compile(t.Context(), counter())
	require.NoError(t, err)
	defer program.Close()
	snapshots := []*Snapshot{program.Initial()}
	for i := range 2 {
		next, err := snapshots[i].Extend(t.Context(), StartUp(), count)
		require.NoError(t, err)
		defer next.Close()
		snapshots = append(snapshots, next)
	}
	for range 3 {
		for i, want := range []string{"[106,2]", "[207,3]", "[308,4]"} {
			require.Equal(t, want, string(snapshots[i].Run(t.Context(), StartUp(), count).Output))
		}
	}
}

func TestAModuleCompilesOnceUnlessItsCacheEntryIsDamaged(t *testing.T) {
	dir, compilations := t.TempDir(), 0
	ctx := runtimes.WithProgress(t.Context(), func(string) { compilations++ })
	compile := func() {
		program, err := NewHost(dir).Compile(ctx, counter())
		require.NoError(t, err)
		require.Nil(t, program.Initial().Run(ctx, StartUp(), count).Error)
		program.Close()
	}
	compile()
	compile()
	require.Equal(t, 1, compilations)
	truncate := func(path string) error { return os.Truncate(path, 40) }
	// wazero names machine code by the CPU's features too.
	moveToAnotherCPU := func(path string) error { return os.Rename(path, path+"0") }
	for i, damage := range []struct {
		pattern string
		do      func(path string) error
	}{{entryFile, truncate}, {"wazero*/*", truncate}, {"wazero*/*", os.Remove}, {"wazero*/*", moveToAnotherCPU}} {
		files, err := filepath.Glob(filepath.Join(dir, "compiled", "*", damage.pattern))
		require.NoError(t, err)
		require.Len(t, files, 1)
		require.NoError(t, damage.do(files[0]))
		compile()
		require.Equal(t, 2+i, compilations)
	}
}

func TestTheDiskCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"a", "b", "c"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, make([]byte, 100), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(i+1), 0)))
	}
	markUsed(filepath.Join(dir, "a"))
	trimCache(dir, 250)
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(dir, "a"), filepath.Join(dir, "c")}, left)
}

func TestLazyStartsAgainOnlyAfterAFailure(t *testing.T) {
	var lazy Lazy[int]
	starts := 0
	start := func(context.Context) (int, error) {
		if starts++; starts == 1 {
			return 0, errors.New("not yet")
		}
		return starts, nil
	}
	_, err := lazy.Get(t.Context(), start)
	require.EqualError(t, err, "not yet")
	for range 2 {
		value, err := lazy.Get(t.Context(), start)
		require.NoError(t, err)
		require.Equal(t, 2, value)
	}
}

func TestPrintedTextIsTheSameHoweverItIsSplit(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 40 {
		var text strings.Builder
		for range rng.IntN(60) {
			text.WriteString(strings.Repeat([]string{"a", "🌱", "\n", "µ"}[rng.IntN(4)], rng.IntN(1<<rng.IntN(16))))
		}
		var whole, split Instance
		whole.Print([]byte(text.String()))
		for rest := []byte(text.String()); len(rest) > 0; {
			n := min(len(rest), 1+rng.IntN(999))
			split.Print(rest[:n])
			rest = rest[n:]
		}
		lines := whole.logs.lines()
		require.Equal(t, lines, split.logs.lines())
		if text.Len() > api.MaxLogBytes {
			require.Equal(t, api.LogsCutMarker, lines[len(lines)-1])
			lines = lines[:len(lines)-1]
		}
		kept := strings.Join(lines, "\n")
		require.True(t, utf8.ValidString(kept) && strings.HasPrefix(text.String(), kept))
		require.InDelta(t, min(text.Len(), api.MaxLogBytes)-2, len(kept), 3)
	}
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	require.Equal(t, "a\uFFFDb", clip("a\xffb", 9))
	require.Equal(t, "🌱…", clip("🌱🌱🌱", 10))
}
