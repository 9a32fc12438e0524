package link

import bin "github.com/petri-run/petri/runtimes/wasmbin"

// Bounds checks are most of the machine code. wazero leaves one out only if it has
// checked the same base with a larger offset since the head of the last loop. So
// these passes put a load with the largest offset first, and drop its value.

// SpareBytes is how much memory the host must keep above what the guest asks for,
// so that no such load fails where the accesses behind it would not.
const SpareBytes = bin.PageSize

// checkFieldsOnce does that for the fields of what each local points to.
func (b *body) checkFieldsOnce() {
	const maxOffset = 4 << 10
	code := instructions(b.code)
	// first is where each local's present value is first used as a base.
	first, largest := map[uint32]int{}, map[int]uint32{}
	offsetAt := map[int]uint32{}
	for i, in := range code {
		switch in.Op {
		case bin.Loop:
			clear(first)
		case bin.LocalSet, bin.LocalTee:
			delete(first, in.Index)
		}
		if in.Op != bin.LocalGet && in.Op != bin.LocalTee {
			continue
		}
		access, ok := accessThrough(code, i)
		if !ok || code[access].Second > maxOffset {
			continue
		}
		if at, ok := first[in.Index]; !ok {
			first[in.Index], offsetAt[i] = i, code[access].Second
		} else if offset := code[access].Second; offset > offsetAt[at] {
			largest[at] = max(largest[at], offset+4) // a double may lie there
		}
	}
	b.code = nil
	for i, in := range code {
		if b.code = append(b.code, in.Raw...); largest[i] != 0 {
			b.code = b.code.Op(bin.I32Load, 0, largest[i]).Op(bin.Drop).Op(bin.LocalGet, in.Index)
		}
	}
}

// rebaseStatics does it for C's globals, such as R_NilValue, which lie below end.
// They all get one base, a local that is zero.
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
