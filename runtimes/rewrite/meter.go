package rewrite

import bin "github.com/petri-run/petri/runtimes/wasmbin"

// Fuel is charged ahead, at each loop head and function entry: one unit for
// each instruction inside, up to maxPrice, since most of a large body is
// branches not taken. A path that then runs on for maxRun instructions pays
// again. That bounds the time between calls to the host, which matters beyond
// the item: Go cannot preempt compiled wasm, so its collector waits for them.
const (
	maxPrice = 16
	maxRun   = 256
	// instructionsPerUnit prices such a long run.
	instructionsPerUnit = 4
	// The longest path through a compiler's output is error handling that never runs.
	maxTrustedRun = 16 * maxRun
	// A short function that calls nothing is paid for by its callers, in whose
	// run every call counts as callLength instructions.
	maxFreeLeafBytes = 128
	callLength       = 16
	// These instructions leave compiled code for Go.
	exitPrice = 256
)

// stackBudget bounds the estimated bytes of native stack. Without it, one
// recursing guest takes 190 MB before wazero stops it.
const stackBudget = 32 << 20

func (f *function) meterEntry(body bin.Code) {
	calls := false
	for r := bin.NewReader(body); r.More() && !calls; {
		op := r.Instruction().Op
		calls = op == bin.Call || op == bin.CallIndirect
	}
	if !calls {
		if len(body) > maxFreeLeafBytes {
			f.top().price = f.subtractPrice(0)
			f.checkFuel()
		}
		return
	}

	// wazero gives every spilled value a slot of its own, so frames grow with code.
	f.frameBytes = 64 + 16*int64(len(f.locals)) + int64(len(body))
	if f.options.Trusted {
		f.frameBytes = 128 + int64(len(body))/16
	}
	f.top().price = f.subtractPrice(0)
	f.moveStack(bin.I64Sub)
	f.out = f.out.Op(bin.GlobalGet, f.fuel).Op(bin.GlobalGet, f.stack).Op(bin.I64Or)
	f.refuelIfNegative()

	// Branches to the function's own label now end this block, before meterExit's code.
	f.out = f.out.Open(bin.Block, f.blockType(f.top().signature))
}

func (f *function) meterExit() {
	if f.frameBytes > 0 {
		f.moveStack(bin.I64Add)
		f.out = f.out.Op(bin.End)
	}
}

func (f *function) blockType(signature bin.FuncType) bin.BlockType {
	switch len(signature.Results) {
	case 0:
		return bin.Void
	case 1:
		return bin.Yields(signature.Results[0])
	default:
		return bin.BlockType(f.module.TypeIndex(signature))
	}
}

// meterBefore writes the charges that precede in.
func (f *function) meterBefore(in bin.Instruction) {
	limit := maxTrustedRun
	if !f.options.Trusted {
		limit = maxRun
		f.run += f.hiddenMoves(in)
	}
	if f.run >= limit {
		f.charge(int64(f.run * maxRun / limit / instructionsPerUnit))
	}
	switch in.Op {
	case bin.Return:
		if f.frameBytes > 0 {
			f.moveStack(bin.I64Add)
		}
	case bin.MemoryCopy, bin.MemoryFill, bin.MemoryInit:
		f.chargeLength(bin.I64ShrU, 2)
	case bin.TableCopy, bin.TableFill, bin.TableInit:
		f.chargeLength(bin.I64Shl, 1)
	case bin.MemoryGrow, bin.TableGrow, bin.RefFunc:
		f.charge(exitPrice)
	}
}

// hiddenMoves estimates the copying that one instruction can stand for: of a
// call's values, or of all that is live where paths meet.
func (f *function) hiddenMoves(in bin.Instruction) int {
	const valuesPerInstruction = 16
	var values int
	switch in.Op {
	case bin.Call:
		values = len(f.funcTypes[in.Index].Params) + len(f.funcTypes[in.Index].Results)
	case bin.CallIndirect:
		values = len(f.module.Types[in.Index].Params) + len(f.module.Types[in.Index].Results)
	case bin.Loop, bin.If, bin.Else, bin.Br, bin.BrIf, bin.BrTable, bin.Return:
		values = len(f.locals) + len(f.operands)
	}
	return values / valuesPerInstruction
}

// followRun accounts for in, which has been written, and whose frame is on top
// if it opens or ends one.
func (f *function) followRun(in bin.Instruction) {
	top := f.top()
	// Block and end compile to nothing, and a switch has one of each per case.
	if in.Op != bin.Block && in.Op != bin.End {
		if top.price != 0 && f.out[top.price] < maxPrice {
			f.out[top.price]++
		}
		f.run++
	}
	switch in.Op {
	case bin.Loop:
		top.price = f.subtractPrice(1)
		f.checkFuel()
		f.run = 0
	case bin.If:
		top.entryRun = f.run
	case bin.Else:
		top.exitRun, f.run = max(top.exitRun, f.run), top.entryRun
	case bin.End:
		f.run = max(f.run, top.entryRun, top.exitRun)
	case bin.Call, bin.CallIndirect:
		f.run += callLength
	case bin.BrIf:
		f.branch(in.Index)
	case bin.Br:
		f.branch(in.Index)
		f.run = 0
	case bin.BrTable:
		for _, label := range in.Labels() {
			f.branch(label)
		}
		f.run = 0
	case bin.Return, bin.Unreachable:
		f.run = 0
	}
}

func (f *function) branch(label uint32) {
	if target := f.target(label); target.op != bin.Loop {
		target.exitRun = max(target.exitRun, f.run)
	}
}

func (f *function) charge(price int64) {
	f.subtractPrice(price)
	f.checkFuel()
	f.run = 0
}

// subtractPrice returns where the price was written. One under 64 is a single
// byte, which followRun raises as it counts instructions.
func (f *function) subtractPrice(price int64) int {
	f.out = f.out.Op(bin.GlobalGet, f.fuel).I64(price)
	at := len(f.out) - 1
	f.out = f.out.Op(bin.I64Sub).Op(bin.GlobalSet, f.fuel)
	return at
}

// chargeLength charges for the count on top of the stack, shifted.
func (f *function) chargeLength(shift bin.Opcode, bits int64) {
	length := f.scratchLocal(bin.I32, 0)
	f.out = f.out.Op(bin.LocalTee, length).Op(bin.GlobalGet, f.fuel).
		Op(bin.LocalGet, length).Op(bin.I64ExtendI32U).I64(bits).Op(shift).
		Op(bin.I64Sub).Op(bin.GlobalSet, f.fuel)
	f.checkFuel()
	f.run += callLength
}

func (f *function) moveStack(op bin.Opcode) {
	f.out = f.out.Op(bin.GlobalGet, f.stack).I64(f.frameBytes).Op(op).Op(bin.GlobalSet, f.stack)
}

func (f *function) checkFuel() {
	f.out = f.out.Op(bin.GlobalGet, f.fuel)
	f.refuelIfNegative()
}

// refuelIfNegative has the call in the else. Where paths meet, wazero keeps the
// registers of the first, and after a call those are all on the stack.
func (f *function) refuelIfNegative() {
	f.out = f.out.I64(0).Op(bin.I64GeS).Open(bin.If, bin.Void).Op(bin.Else).Op(bin.Call, f.refuel).Op(bin.End)
}
