package sexp

import (
	"bytes"
	"slices"
	"strconv"
)

// keySet finds repeated keys, and builds no map for a small object.
type keySet struct {
	few   [8][]byte
	many  map[string]int
	count int
}

// add returns the position at which key was added before, or adds it and returns -1.
func (s *keySet) add(key []byte) int {
	if at := slices.IndexFunc(s.few[:min(s.count, len(s.few))], func(k []byte) bool { return bytes.Equal(k, key) }); at >= 0 {
		return at
	}
	if at, ok := s.many[string(key)]; ok {
		return at
	}
	switch {
	case s.count < len(s.few):
		s.few[s.count] = key
	case s.many == nil:
		s.many = map[string]int{string(key): s.count}
	default:
		s.many[string(key)] = s.count
	}
	s.count++
	return -1
}

// keys makes an object's keys of a list's names, which R lets repeat or be empty.
type keys struct {
	walker *Walker
	names  Vector
	taken  keySet
	// suffixes has the last number given to each name that repeats.
	suffixes map[string]int
}

func (w *Walker) keys(o *object) keys {
	if o.names == 0 {
		return keys{walker: w}
	}
	return keys{walker: w, names: w.Vector(o.names, Character)}
}

// next is the key of element i. An empty name that is taken becomes the element's
// position, and another gets ".1", ".2" and so on, so that no value is lost.
func (k *keys) next(i int) []byte {
	var name []byte
	if i < k.names.Len {
		k.walker.need(len(k.walker.name(k.names.At(i))) / len(nulStandIn))
		name = k.walker.Text(k.names.At(i))
	}
	if k.taken.add(name) < 0 {
		return name
	}
	if len(name) == 0 {
		if name = strconv.AppendInt(nil, int64(i+1), 10); k.taken.add(name) < 0 {
			return name
		}
	}
	if k.suffixes == nil {
		k.suffixes = map[string]int{}
	}
	for {
		k.walker.Charge(4*valueFuel + textFuel*int64(len(name)))
		k.suffixes[string(name)]++
		key := strconv.AppendInt(append(slices.Clip(name), '.'), int64(k.suffixes[string(name)]), 10)
		if k.taken.add(key) < 0 {
			return key
		}
	}
}
