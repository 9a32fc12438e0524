package rewrite

import bin "github.com/petri-run/petri/runtimes/wasmbin"

// unknown is the type of an operand in code that cannot be reached.
const unknown bin.ValueType = 0

// followOperands applies in to the types on the operand stack and opens its
// frame, if any. The module is valid, so nothing is checked.
func (f *function) followOperands(in bin.Instruction) {
	switch in.Op {
	case bin.If:
		f.pop(1)
		fallthrough
	case bin.Block, bin.Loop:
		signature := in.BlockType().Signature(f.module.Types)
		f.pop(len(signature.Params))
		f.frames = append(f.frames, frame{op: in.Op, signature: signature, height: len(f.operands), price: f.top().price})
		f.operands = append(f.operands, signature.Params...)
	case bin.Else:
		f.operands = append(f.operands[:f.top().height], f.top().signature.Params...)
	case bin.End:
		f.operands = append(f.operands[:f.top().height], f.top().signature.Results...)
	case bin.Unreachable, bin.Br, bin.BrTable, bin.Return:
		f.operands = f.operands[:f.top().height]
	case bin.BrIf:
		f.pop(1)
	case bin.Call:
		f.call(f.funcTypes[in.Index])
	case bin.CallIndirect:
		f.pop(1)
		f.call(f.module.Types[in.Index])
	case bin.Select, bin.SelectTyped:
		f.replace(3, f.selectType(in))
	case bin.LocalGet:
		f.replace(0, f.locals[in.Index])
	case bin.LocalTee:
		f.replace(1, f.locals[in.Index])
	case bin.GlobalGet:
		f.replace(0, f.module.Globals[in.Index].Type)
	case bin.TableGet:
		f.replace(1, f.module.Tables[in.Index].Type)
	case bin.RefNull:
		f.replace(0, bin.ValueType(in.Value))
	default:
		operator := bin.OperatorOf(in.Op)
		f.pop(int(operator.Operands))
		if operator.Result != 0 {
			f.operands = append(f.operands, operator.Result)
		}
	}
}

func (f *function) call(signature bin.FuncType) {
	f.pop(len(signature.Params))
	f.operands = append(f.operands, signature.Results...)
}

func (f *function) replace(count int, result bin.ValueType) {
	f.pop(count)
	f.operands = append(f.operands, result)
}

func (f *function) pop(count int) {
	f.operands = f.operands[:max(f.top().height, len(f.operands)-count)]
}

// peek is the type of the operand that lies depth below the top one.
func (f *function) peek(depth int) bin.ValueType {
	if position := len(f.operands) - 1 - depth; position >= f.top().height {
		return f.operands[position]
	}
	return unknown
}
