package link

import (
	"bytes"
	"encoding/binary"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

func (o *object) writeData(memory []byte) {
	for _, data := range o.Data {
		copy(memory[o.evaluate(data.Offset):], data.Bytes)
	}
}

// takeEmbeddedFiles finds the list that a constructor hands to Emscripten's file
// system: triples of name, size and contents, up to a null name.
func takeEmbeddedFiles(main *object, memory []byte) map[string][]byte {
	word := func(at uint32) uint32 { return binary.LittleEndian.Uint32(memory[at:]) }
	files := map[string][]byte{}
	constructors := instructions(main.definition(constructorsExport).Body)
	for i, in := range constructors {
		if in.Op != bin.Call || main.functions[in.Index].imported.Name != "_emscripten_fs_load_embedded_files" {
			continue
		}
		for entry := uint32(constructors[i-1].Value); word(entry) != 0; entry += 12 {
			name, _, _ := bytes.Cut(memory[word(entry):], []byte{0})
			contents := memory[word(entry+8):][:word(entry+4)]
			files[string(name)] = bytes.Clone(contents)
			clear(contents)
		}
	}
	if len(files) == 0 {
		fail("R has no embedded files")
	}
	return files
}

// dataSegments covers the parts of memory that are not zero.
func dataSegments(memory []byte) []bin.Data {
	const piece = 4 << 10
	var segments []bin.Data
	for at := 0; at < len(memory); at += piece {
		if content := bytes.TrimRight(memory[at:min(at+piece, len(memory))], "\x00"); len(content) > 0 {
			segments = append(segments, bin.Data{Offset: constant(int32(at)), Bytes: content})
		}
	}
	return segments
}

func constant(value int32) bin.Code { return bin.Code{}.I32(value).Op(bin.End) }
