package link

import bin "github.com/petri-run/petri/runtimes/wasmbin"

// R reads C globals such as R_NilValue on nearly every line. wazero checks the
// bounds of each of those accesses, but not of one whose base it has checked
// already with a larger offset. So they all get one base, a local that is zero,
// and it is checked once with the largest offset: on entry, and at the head of a
// loop, where wazero forgets what it knew.

// rebaseStatics rewrites the body's accesses to constant addresses below end.
func (b *body) rebaseStatics(end uint32) {
	code := instructions(b.code)
	// offsets has the new offset of each access; isBase marks its constant.
	offsets, isBase := map[int]uint32{}, map[int]bool{}
	// accesses counts them by the innermost loop's position, or under -1.
	accesses, loops := map[int]int{}, []int{-1}
	for i, in := range code {
		switch in.Op {
		case bin.Loop:
			loops = append(loops, i)
		case bin.Block, bin.If:
			loops = append(loops, loops[len(loops)-1])
		case bin.End:
			loops = loops[:len(loops)-1]
		case bin.I32Const:
			if access, ok := accessThrough(code, i); ok && in.Value > 0 && in.Value+int64(code[access].Second) < int64(end) {
				offsets[access], isBase[i] = uint32(in.Value)+code[access].Second, true
				accesses[loops[len(loops)-1]]++
			}
		}
	}
	if len(offsets) < 2 {
		return
	}
	zero := b.addLocals(1, bin.I32)
	b.code = nil
	check := func(at int) {
		if accesses[at] > 1 {
			b.code = b.code.Op(bin.LocalGet, zero).Op(bin.I32Load, 0, end+4).Op(bin.Drop)
		}
	}
	check(-1)
	for i, in := range code {
		switch {
		case isBase[i]:
			b.code = b.code.Op(bin.LocalGet, zero)
		case offsets[i] != 0:
			b.code = b.code.Op(in.Op, in.Index, offsets[i])
		default:
			b.code = append(b.code, in.Raw...)
		}
		check(i)
	}
}

// accessThrough finds the load or store whose address is what code[at] pushes, if
// only plain operators lie between.
func accessThrough(code []bin.Instruction, at int) (int, bool) {
	const maxDistance = 16
	above := 0 // the operands on top of it
	for i := at + 1; i < min(len(code), at+maxDistance); i++ {
		op, operator := code[i].Op, bin.OperatorOf(code[i].Op)
		switch {
		case op == bin.LocalGet || op == bin.GlobalGet:
			above++
		case op == bin.LocalTee && above > 0:
		case !operator.Known:
			return 0, false
		case int(operator.Operands) > above:
			return i, op >= bin.I32Load && op <= bin.I64Store32 && int(operator.Operands) == above+1
		case operator.Result != 0:
			above += 1 - int(operator.Operands)
		default:
			above -= int(operator.Operands)
		}
	}
	return 0, false
}
