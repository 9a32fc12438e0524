package wasmbin

import "slices"

// Encode writes the module in the binary format.
func (m *Module) Encode() []byte {
	c := Code(header)
	c = section(c, sectionType, m.Types, Code.funcType)
	c = section(c, sectionImport, m.Imports, Code.importEntry)
	c = section(c, sectionFunction, m.Funcs, func(c Code, f Func) Code { return c.Uint(f.Type) })
	c = section(c, sectionTable, m.Tables, Code.table)
	c = section(c, sectionMemory, m.Memories, Code.limits)
	c = section(c, sectionTag, m.Tags, Code.tag)
	c = section(c, sectionGlobal, m.Globals, func(c Code, g Global) Code { return c.globalType(g).Raw(g.Init...) })
	c = section(c, sectionExport, m.Exports, func(c Code, e Export) Code {
		return c.name(e.Name).Raw(byte(e.Kind)).Uint(e.Index)
	})
	if m.Start != nil {
		c = c.Raw(sectionStart).sized(Code{}.Uint(*m.Start))
	}
	c = section(c, sectionElement, m.Elements, Code.element)
	if len(m.Data) > 0 {
		c = c.Raw(sectionDataCount).sized(Code{}.Uint(uint32(len(m.Data))))
	}
	c = section(c, sectionCode, m.Funcs, Code.body)
	return section(c, sectionData, m.Data, Code.data)
}

func section[T any](c Code, id byte, entries []T, write func(Code, T) Code) Code {
	if len(entries) == 0 {
		return c
	}
	return c.Raw(id).sized(list(nil, entries, write))
}

func list[T any](c Code, entries []T, write func(Code, T) Code) Code {
	c = c.Uint(uint32(len(entries)))
	for _, entry := range entries {
		c = write(c, entry)
	}
	return c
}

func (c Code) sized(b []byte) Code { return c.Uint(uint32(len(b))).Raw(b...) }

func (c Code) name(s string) Code { return c.sized([]byte(s)) }

func (c Code) funcType(t FuncType) Code { return c.Raw(0x60).name(t.Params).name(t.Results) }

func (c Code) importEntry(imported Import) Code {
	c = c.name(imported.Module).name(imported.Name).Raw(byte(imported.Kind))
	switch imported.Kind {
	case KindTable:
		return c.table(imported.Table)
	case KindMemory:
		return c.limits(imported.Memory)
	case KindGlobal:
		return c.globalType(imported.Global)
	case KindTag:
		return c.tag(imported.Type)
	default:
		return c.Uint(imported.Type)
	}
}

func (c Code) limits(l Limits) Code {
	if l.HasMax {
		return c.Raw(1).Uint(l.Min).Uint(l.Max)
	}
	return c.Raw(0).Uint(l.Min)
}

func (c Code) table(t Table) Code { return c.Raw(t.Type).limits(t.Limits) }

func (c Code) tag(typeIndex uint32) Code { return c.Raw(0).Uint(typeIndex) }

func (c Code) globalType(g Global) Code {
	if g.Mutable {
		return c.Raw(g.Type, 1)
	}
	return c.Raw(g.Type, 0)
}

func (c Code) element(e Element) Code {
	flags := [...]byte{Active: 2, Passive: 1, Declarative: 3}[e.Mode]
	kind, write := byte(0), Code.Uint
	if e.Type != FuncRef || slices.Contains(e.Funcs, NullRef) {
		flags, kind = flags|4, e.Type
		write = func(c Code, index uint32) Code {
			if index == NullRef {
				return c.Op(RefNull).Raw(e.Type).Op(End)
			}
			return c.Op(RefFunc, index).Op(End)
		}
	}
	c = c.Raw(flags)
	if e.Mode == Active {
		c = c.Uint(e.Table).Raw(e.Offset...)
	}
	return list(c.Raw(kind), e.Funcs, write)
}

func (c Code) body(f Func) Code {
	locals := list(nil, f.Locals, func(c Code, l Locals) Code { return c.Uint(l.Count).Raw(l.Type) })
	return c.Uint(uint32(len(locals) + len(f.Body))).Raw(locals...).Raw(f.Body...)
}

func (c Code) data(d Data) Code {
	if d.Mode == Passive {
		return c.Raw(1).sized(d.Bytes)
	}
	return c.Raw(0).Raw(d.Offset...).sized(d.Bytes)
}
