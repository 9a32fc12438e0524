package wasmbin

import (
	"bytes"
	"errors"
	"fmt"
)

// Decode splits a binary module into its parts.
func Decode(binary []byte) (*Module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("not a WebAssembly module")
	}
	m := &Module{Custom: map[string][]byte{}}
	for r := NewReader(rest); r.More(); {
		id := r.Byte()
		section := NewReader(r.Bytes(r.Uint()))
		m.decodeSection(id, section)
		if section.More() {
			section.failf("unexpected bytes at the end")
		}
		for _, err := range []error{r.err, section.err} {
			if err != nil {
				return nil, fmt.Errorf("section %d: %w", id, err)
			}
		}
	}
	return m, nil
}

func (m *Module) decodeSection(id byte, r *Reader) {
	switch id {
	case sectionCustom:
		name := r.Name()
		m.Custom[name], r.rest = r.rest, nil
	case sectionType:
		m.Types = vector(r, (*Reader).funcType)
	case sectionImport:
		m.Imports = vector(r, (*Reader).importEntry)
	case sectionFunction:
		m.Funcs = vector(r, func(r *Reader) Func { return Func{Type: r.Uint()} })
	case sectionTable:
		m.Tables = vector(r, (*Reader).table)
	case sectionMemory:
		m.Memories = vector(r, (*Reader).limits)
	case sectionTag:
		m.Tags = vector(r, (*Reader).tag)
	case sectionGlobal:
		m.Globals = vector(r, (*Reader).global)
	case sectionExport:
		m.Exports = vector(r, func(r *Reader) Export { return Export{r.Name(), Kind(r.Byte()), r.Uint()} })
	case sectionStart:
		m.Start = new(r.Uint())
	case sectionElement:
		m.Elements = vector(r, (*Reader).element)
	case sectionCode:
		r.bodies(m.Funcs)
	case sectionData:
		m.Data = vector(r, (*Reader).data)
	case sectionDataCount:
		r.Uint()
	default:
		r.failf("unknown section")
	}
}

func (r *Reader) funcType() FuncType {
	if form := r.Byte(); form != 0x60 {
		r.failf("unsupported type form %#x", form)
	}
	return FuncType{Params: r.Name(), Results: r.Name()}
}

func (r *Reader) importEntry() Import {
	imported := Import{Module: r.Name(), Name: r.Name(), Kind: Kind(r.Byte())}
	switch imported.Kind {
	case KindFunc:
		imported.Type = r.Uint()
	case KindTable:
		imported.Table = r.table()
	case KindMemory:
		imported.Memory = r.limits()
	case KindGlobal:
		imported.Global = r.globalType()
	case KindTag:
		imported.Type = r.tag()
	default:
		r.failf("unknown kind of import %d", imported.Kind)
	}
	return imported
}

func (r *Reader) limits() Limits {
	flags := r.Byte()
	if flags > 1 {
		r.failf("shared and 64-bit memories are not supported")
	}
	limits := Limits{Min: r.Uint(), HasMax: flags == 1}
	if limits.HasMax {
		limits.Max = r.Uint()
	}
	return limits
}

func (r *Reader) table() Table { return Table{Type: r.Byte(), Limits: r.limits()} }

func (r *Reader) tag() uint32 {
	r.Byte() // the attribute, always "exception"
	return r.Uint()
}

func (r *Reader) globalType() Global { return Global{Type: r.Byte(), Mutable: r.Byte() == 1} }

func (r *Reader) global() Global {
	global := r.globalType()
	global.Init = r.expression()
	return global
}

func (r *Reader) expression() Code {
	start := r.rest
	for r.err == nil && r.Instruction().Op != End {
		continue
	}
	return r.since(start)
}

func (r *Reader) element() Element {
	const inactive, explicit, expressions = 1, 2, 4
	flags := r.Uint()
	element := Element{Type: FuncRef}
	switch {
	case flags > 7:
		r.failf("unknown kind of element segment %d", flags)
	case flags&inactive == 0:
		if flags&explicit != 0 {
			element.Table = r.Uint()
		}
		element.Offset = r.expression()
	case flags&explicit == 0:
		element.Mode = Passive
	default:
		element.Mode = Declarative
	}
	if flags&(inactive|explicit) != 0 {
		if kind := r.Byte(); flags&expressions != 0 {
			element.Type = kind
		}
	}
	if flags&expressions == 0 {
		element.Funcs = vector(r, (*Reader).Uint)
	} else {
		element.Funcs = vector(r, (*Reader).reference)
	}
	return element
}

func (r *Reader) reference() uint32 {
	in := NewReader(r.expression()).Instruction()
	if in.Op == RefFunc {
		return in.Index
	}
	if in.Op != RefNull {
		r.failf("an element is not a constant reference")
	}
	return NullRef
}

func (r *Reader) bodies(funcs []Func) {
	if int(r.Uint()) != len(funcs) {
		r.failf("the numbers of functions and bodies differ")
	}
	for i := range funcs {
		body := NewReader(r.Bytes(r.Uint()))
		funcs[i].Locals = vector(body, func(r *Reader) Locals { return Locals{r.Uint(), r.Byte()} })
		funcs[i].Body = body.rest
		if body.err != nil {
			r.fail(body.err)
		}
	}
}

func (r *Reader) data() Data {
	var data Data
	switch flags := r.Uint(); flags {
	case 0:
		data.Offset = r.expression()
	case 1:
		data.Mode = Passive
	case 2:
		r.Uint() // the memory, of which there is one
		data.Offset = r.expression()
	default:
		r.failf("unknown kind of data segment %d", flags)
	}
	data.Bytes = r.Bytes(r.Uint())
	return data
}
