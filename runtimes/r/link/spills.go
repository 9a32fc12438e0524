package link

import (
	"slices"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

// R's bytecode loop calls setjmp, so LLVM stores its locals to the C stack
// before each call and reloads them in the longjmp handler. That is 95% of the
// function and makes R six times slower. Lowered exceptions leave locals as they
// were, so both the stores and the reloads can go.
//
// This is a pattern match and no proof. It refuses any code but that of the
// pinned release, on which `make conformance` checks it.
const (
	spilledLocals = 242
	spillingCalls = 819
)

func removeInterpreterSpills(main *object) {
	largest := &main.Funcs[0]
	for i := range main.Funcs {
		if len(main.Funcs[i].Body) > len(largest.Body) {
			largest = &main.Funcs[i]
		}
	}
	var removed int
	if largest.Body, removed = removeSpills(largest.Body, spillingCalls); removed != spilledLocals {
		fail("the bytecode loop spills %d locals, where the pinned release spills %d", removed, spilledLocals)
	}
}

// spillSlot is what a function does with one offset in its loads and stores.
type spillSlot struct {
	local uint32
	// sequences has the position of each store and reload, three instructions long.
	sequences []int
	reloads   int
	otherUse  bool
}

// removeSpills drops the slots that are stored before each of so many calls and
// reloaded once, always with the same local, and says how many there were.
func removeSpills(body bin.Code, calls int) (bin.Code, int) {
	code := instructions(body)
	dropped, removed := make([]bool, len(code)), 0
	for _, slot := range findSpillSlots(code) {
		if slot.otherUse || slot.reloads != 1 || len(slot.sequences) != calls+1 {
			continue
		}
		removed++
		for _, at := range slot.sequences {
			dropped[at], dropped[at+1], dropped[at+2] = true, true, true
		}
	}
	var kept bin.Code
	for i, in := range code {
		if !dropped[i] {
			kept = append(kept, in.Raw...)
		}
	}
	return kept, removed
}

func findSpillSlots(code []bin.Instruction) map[uint32]*spillSlot {
	// The prologue lowers the stack pointer and keeps it in a local.
	if len(code) < 4 || code[0].Op != bin.GlobalGet || code[3].Op != bin.LocalTee {
		return nil
	}
	isFrame := func(in bin.Instruction) bool { return in.Op == bin.LocalGet && in.Index == code[3].Index }
	firstCatch := slices.IndexFunc(code, func(in bin.Instruction) bool { return in.Op == bin.Catch })

	slots := map[uint32]*spillSlot{}
	for i, in := range code {
		if in.Op < bin.I32Load || in.Op > bin.I64Store32 {
			continue
		}
		if slots[in.Second] == nil {
			slots[in.Second] = new(spillSlot)
		}
		switch slot := slots[in.Second]; {
		case in.Op == bin.I32Store && isFrame(code[i-2]) && code[i-1].Op == bin.LocalGet && lastsUntilCall(code[i-1].Index, code[i:]):
			slot.add(i-2, code[i-1].Index)
		case in.Op == bin.I32Load && i > firstCatch && isFrame(code[i-1]) && code[i+1].Op == bin.LocalSet:
			slot.add(i-1, code[i+1].Index)
			slot.reloads++
		default:
			slot.otherUse = true
		}
	}
	return slots
}

func (s *spillSlot) add(at int, local uint32) {
	if len(s.sequences) > 0 && s.local != local {
		s.otherUse = true
	}
	s.local, s.sequences = local, append(s.sequences, at)
}

// lastsUntilCall reports whether code runs straight to a call without changing local.
func lastsUntilCall(local uint32, code []bin.Instruction) bool {
	for i := range code {
		switch in := &code[i]; in.Op {
		case bin.Call, bin.CallIndirect:
			return true
		case bin.LocalSet, bin.LocalTee:
			if in.Index == local {
				return false
			}
		case bin.Loop, bin.If, bin.Else, bin.Catch, bin.Throw, bin.Rethrow, bin.End, bin.Br, bin.BrIf, bin.BrTable, bin.Return:
			return false
		}
	}
	return false
}
