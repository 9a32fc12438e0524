package helpers_test

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes/helpers"
)

// The tests' own binding, written from the format's description.

type (
	list   = []any
	object = map[string]any
)

func header(b []byte, tag helpers.Tag, count int) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, uint32(tag)), uint32(count))
}

func encode(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return header(b, helpers.TagNull, 0)
	case bool:
		if v {
			return header(b, helpers.TagBoolean, 1)
		}
		return header(b, helpers.TagBoolean, 0)
	case int:
		return encode(b, float64(v))
	case float64:
		return binary.LittleEndian.AppendUint64(header(b, helpers.TagNumber, 0), math.Float64bits(v))
	case string:
		return append(append(header(b, helpers.TagString, len(v)), v...), make([]byte, -len(v)&7)...)
	case []float64:
		b, _ = binary.Append(header(b, helpers.TagNumbers, len(v)), binary.LittleEndian, v)
		return b
	case list:
		b = header(b, helpers.TagList, len(v))
		for _, element := range v {
			b = encode(b, element)
		}
		return b
	case object:
		b = header(b, helpers.TagObject, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			b = encode(encode(b, name), v[name])
		}
		return b
	}
	return header(b, helpers.TagOther, 0)
}

// decode gives whole numbers as int, and panics on a malformed result.
func decode(b []byte) (any, []byte) {
	tag, count := helpers.Tag(binary.LittleEndian.Uint32(b)), int(binary.LittleEndian.Uint32(b[4:]))
	b = b[8:]
	number := func() any {
		f := math.Float64frombits(binary.LittleEndian.Uint64(b))
		if b = b[8:]; tag == helpers.TagInteger || tag == helpers.TagIntegers {
			return int(f)
		}
		return f
	}
	member := func() (v any) {
		v, b = decode(b)
		return v
	}
	var result any
	switch tag {
	case helpers.TagNull:
	case helpers.TagNumber, helpers.TagInteger:
		result = number()
	case helpers.TagString:
		result, b = string(b[:count]), b[(count+7)&^7:]
	case helpers.TagNumbers, helpers.TagIntegers, helpers.TagList:
		elements := make(list, count)
		for i := range elements {
			if tag == helpers.TagList {
				elements[i] = member()
			} else {
				elements[i] = number()
			}
		}
		result = elements
	case helpers.TagObject:
		fields := object{}
		for range count {
			name := member().(string)
			fields[name] = member()
		}
		result = fields
	default:
		panic(tag)
	}
	return result, b
}

// rewrite applies change to every value, innermost first.
func rewrite(v any, change func(any) any) any {
	switch members := v.(type) {
	case list:
		for i := range members {
			members[i] = rewrite(members[i], change)
		}
	case object:
		for name := range members {
			members[name] = rewrite(members[name], change)
		}
	}
	return change(v)
}

// packed turns a list made only of numbers into the form that has its own tag.
func packed(v any) any {
	elements, ok := v.(list)
	numbers := make([]float64, len(elements))
	for i := 0; ok && i < len(elements); i++ {
		numbers[i], ok = elements[i].(float64)
	}
	if !ok {
		return v
	}
	return numbers
}

func toJSON(t testing.TB, v any) []byte {
	text, err := json.Marshal(rewrite(v, func(v any) any {
		if f, ok := v.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			return nil
		}
		return v
	}))
	require.NoError(t, err)
	return text
}

func free(int64) error { return nil }

func idOf(name string) int { return slices.Index(helpers.Names(), name) }

func try(name string, args ...any) ([]byte, error) {
	return helpers.Call(nil, idOf(name), encode(nil, args), api.DefaultMemoryBytes, free)
}

func call(t testing.TB, name string, args ...any) any {
	t.Helper()
	encoded, err := try(name, args...)
	require.NoError(t, err)
	result, rest := decode(encoded)
	require.Empty(t, rest)
	return result
}
