package sexp

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/helpers"
)

// image is a memory with R's layout, and a guest that has nothing but it.
type image struct {
	memory []byte
	fuel   int64
}

func (m *image) Memory() []byte        { return m.memory }
func (m *image) Length(v Value) uint32 { return le.Uint32(m.memory[v:]) >> 8 }
func (m *image) Expand(v Value) uint32 { return uint32(v) }

var errNoFuel = api.Errorf(api.CodeFuelExhausted, "no fuel")

func (m *image) Charge(fuel int64) {
	if m.fuel += fuel; m.fuel > 1e8 {
		stop(errNoFuel)
	}
}

// newImage has NULL at address 0.
func newImage() *image { return &image{memory: make([]byte, dataAt)} }

func (m *image) node(t Type, fields ...uint32) Value {
	v := Value(len(m.memory))
	m.memory = append(m.memory, make([]byte, dataAt)...)
	le.PutUint32(m.memory[v:], uint32(t))
	for i, field := range fields {
		le.PutUint32(m.memory[int(v)+carAt+4*i:], field)
	}
	return v
}

func (m *image) vector(t Type, elements ...Value) Value {
	v := m.node(t, uint32(len(elements)))
	for _, element := range elements {
		m.memory = le.AppendUint32(m.memory, uint32(element))
	}
	return v
}

func (m *image) chars(text string) Value {
	v := m.node(chars, uint32(len(text)))
	m.memory = append(append(m.memory, text...), make([]byte, -len(text)&3)...)
	return v
}

func (m *image) strings(texts ...string) Value {
	var elements []Value
	for _, text := range texts {
		elements = append(elements, m.chars(text))
	}
	return m.vector(Character, elements...)
}

func (m *image) with(v Value, name string, attribute Value) Value {
	symbol := m.node(Symbol, uint32(m.chars(name)))
	cell := m.node(Pairlist, uint32(attribute), le.Uint32(m.memory[v+attributesAt:]), uint32(symbol))
	le.PutUint32(m.memory[v+attributesAt:], uint32(cell))
	return v
}

const sampleJSON = `{"m":[[1,3],[2,4]],"d":[{"f":"b","_row":"x"},{"f":null,"_row":"y"}],"t":"1970-01-02","big":123,"big.1":0.5,"n":null}`

func sample() (*image, Value) {
	m := newImage()
	factor := m.with(m.with(m.vector(Integer, 2, naInteger), "levels", m.strings("a", "b")), "class", m.strings("factor"))
	frame := m.with(m.with(m.with(m.vector(List, factor), "names", m.strings("f")), "row.names", m.strings("x", "y")), "class", m.strings("data.frame"))
	half := m.node(Double, 1)
	m.memory = le.AppendUint64(m.memory, math.Float64bits(0.5))
	root := m.vector(List, m.with(m.vector(Integer, 1, 2, 3, 4), "dim", m.vector(Integer, 2, 2)), frame,
		m.with(m.vector(Integer, 1), "class", m.strings("Date")), m.with(m.strings("123"), "class", m.strings(bigIntegerClass)), half, 0)
	return m, m.with(root, "names", m.strings("m", "d", "t", "big", "big", "n"))
}

const maxBytes = 64 << 10

func walk(memory []byte, root Value, walker Walker) error {
	walker.Heap, walker.MaxBytes, walker.Root = &Heap{Guest: &image{memory: memory}, NAString: 1}, maxBytes, "result"
	return walker.Read(func() { walker.Walk(root, false) })
}

func TestTheSampleReadsAsJSON(t *testing.T) {
	m, root := sample()
	text := new(JSON)
	require.NoError(t, walk(m.memory, root, Walker{Sink: text}))
	require.Equal(t, sampleJSON, string(text.Text))
}

func TestHostileValuesAreRefused(t *testing.T) {
	for message, build := range map[string]func(*image) Value{
		"deeper than 512": func(m *image) Value { return m.vector(List, Value(len(m.memory))) },
		"corrupt":         func(m *image) Value { return m.vector(List, math.MaxUint32) },
		"memory is":       func(m *image) Value { return m.node(Double, 1000) },
		"is too large":    func(m *image) Value { return m.node(Double, math.MaxUint32) },
		"too large": func(m *image) Value {
			v := m.strings("shared")
			for range 100 {
				v = m.vector(List, v, v)
			}
			return v
		},
		"is corrupt": func(m *image) Value {
			v := m.with(m.vector(Integer, 1), "other", 0)
			cell := le.Uint32(m.memory[v+attributesAt:])
			le.PutUint32(m.memory[cell+cdrAt:], cell)
			return v
		},
	} {
		m := newImage()
		root := build(m)
		require.ErrorContains(t, walk(m.memory, root, Walker{Sink: new(JSON)}), message)
	}
}

// FuzzWalk checks that any memory gives an error, or else a sound encoding within the limit.
func FuzzWalk(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		m, root := sample()
		for range i % 6 {
			word := []uint32{0, 1, 2, naInteger, math.MaxUint32, random.Uint32N(256), random.Uint32N(uint32(len(m.memory))) &^ 3, uint32(root)}
			le.PutUint32(m.memory[4*random.IntN(len(m.memory)/4):], word[random.IntN(len(word))])
		}
		f.Add(m.memory, uint32(root), uint8(i))
	}
	f.Fuzz(func(t *testing.T, memory []byte, root uint32, style uint8) {
		text := &JSON{Indent: []string{"", " "}[style&1]}
		gaps := []Gaps{GapsAreNull, GapsAreNull, GapsAreText, GapsAsJSONLite}[style>>1&3]
		if walk(memory, Value(root), Walker{Sink: text, Gaps: gaps, BoxScalars: style&8 != 0, Warn: func([]byte) {}}) == nil {
			require.NoError(t, api.CheckJSON(text.Text))
			require.LessOrEqual(t, len(text.Text), maxBytes)
		}
		require.Less(t, len(text.Text), 8*maxBytes)

		encoded := new(HelperArguments)
		encoded.OpenArray(false)
		if walk(memory, Value(root), Walker{Sink: encoded, Gaps: GapsAreKept, Foreign: encoded.Other}) == nil {
			if _, err := helpers.Call(nil, 1, encoded.Bytes, maxBytes, func(int64) error { return nil }); err != nil {
				require.NotContains(t, err.Error(), "cut short")
				require.NotContains(t, err.Error(), "other bytes")
			}
		}
	})
}
