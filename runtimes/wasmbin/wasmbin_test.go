package wasmbin_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

func TestSignedNumbersRoundTrip(t *testing.T) {
	for _, value := range []int64{0, 1, -1, 63, 64, -64, -65, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64} {
		r := bin.NewReader(bin.Code{}.Int(value))
		require.Equal(t, value, r.Int())
		require.False(t, r.More())
	}
}

func everySection() *bin.Module {
	zero := bin.Code{}.I32(0).Op(bin.End)
	return &bin.Module{
		Types: []bin.FuncType{{}, {Params: bin.Types(bin.I32, bin.F64), Results: bin.Types(bin.V128)}},
		Imports: []bin.Import{
			{Module: "m", Name: "f", Type: 1},
			{Module: "m", Name: "t", Kind: bin.KindTable, Table: bin.Table{Type: bin.ExternRef}},
			{Module: "m", Name: "g", Kind: bin.KindGlobal, Global: bin.Global{Type: bin.I64, Mutable: true}},
		},
		Funcs:    []bin.Func{{Locals: []bin.Locals{{Count: 300, Type: bin.F32}}, Body: bin.Code{}.Op(bin.End)}},
		Tables:   []bin.Table{{Type: bin.FuncRef, Limits: bin.Limits{Min: 2, Max: 9, HasMax: true}}},
		Memories: []bin.Limits{{Min: 1}},
		Globals:  []bin.Global{{Type: bin.I32, Init: zero}},
		Exports:  []bin.Export{{Name: "µ", Index: 1}},
		Start:    new(uint32(1)),
		Elements: []bin.Element{
			{Table: 1, Offset: zero, Type: bin.FuncRef, Funcs: []uint32{1, 0}},
			{Mode: bin.Passive, Type: bin.FuncRef, Funcs: []uint32{bin.NullRef, 1}},
			{Mode: bin.Declarative, Type: bin.FuncRef, Funcs: []uint32{0}},
		},
		Data:   []bin.Data{{Offset: zero, Bytes: []byte("a")}, {Mode: bin.Passive, Bytes: []byte("b")}},
		Custom: map[string][]byte{},
	}
}

func compiles(t *testing.T, runtime wazero.Runtime, m *bin.Module) error {
	compiled, err := runtime.CompileModule(t.Context(), m.Encode())
	if err == nil {
		compiled.Close(t.Context())
	}
	return err
}

func interpreter(t *testing.T) wazero.Runtime {
	return wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
}

func TestModuleRoundTrips(t *testing.T) {
	m := everySection()
	require.NoError(t, compiles(t, interpreter(t), m))
	decoded, err := bin.Decode(m.Encode())
	require.NoError(t, err)
	require.Equal(t, m, decoded)
}

func TestMalformedModulesAreErrors(t *testing.T) {
	const header = "\x00asm\x01\x00\x00\x00"
	for text, want := range map[string]string{
		"return 1":                                  "not a WebAssembly module",
		header + "\x01\x7f":                         "section 1: unexpected end",
		header + "\x01\x05\xff\xff\xff\xff\x0f":     "section 1: unexpected end",
		header + "\x05\x04\x01\x03\x01\x01":         "section 5: shared and 64-bit memories are not supported",
		header + "\x03\x02\x01\x00\x0a\x01\x00":     "section 10: the numbers of functions and bodies differ",
		header + "\x08\x06\xff\xff\xff\xff\xff\x7f": "section 8: malformed integer",
	} {
		_, err := bin.Decode([]byte(text))
		require.EqualError(t, err, want)
	}
}

// For each opcode, wazero must accept a function that uses it with the table's
// immediates, number of operands and result, for some choice of operand types.
func TestOperatorTableAgreesWithWazero(t *testing.T) {
	runtime := interpreter(t)
	var opcodes []bin.Opcode
	for op := range bin.Opcode(256) {
		if opcodes = append(opcodes, 0xfd00|op); op >= bin.I32Load && op <= 0xc4 {
			opcodes = append(opcodes, op)
		} else if op < 8 {
			opcodes = append(opcodes, 0xfc00|op)
		}
	}
	known := 0
	for _, op := range opcodes {
		operator := bin.OperatorOf(op)
		if !operator.Known {
			continue
		}
		known++
		instruction := bin.Code{}.Op(op).Raw(make([]byte, operator.ImmediateBytes)...)
		if operator.Addresses {
			instruction = instruction.Raw(0, 0)
		} else if op >= bin.MemorySize && op <= bin.I64Const {
			instruction = instruction.Raw(0)
		}
		require.Equal(t, instruction, bin.NewReader(append(instruction, 0, 0)).Instruction().Raw, "%#x", op)
		require.True(t, someOperandsFit(t, runtime, operator, instruction, ""), "%#x", op)
	}
	require.Equal(t, 157+8+236, known)
}

func someOperandsFit(t *testing.T, runtime wazero.Runtime, operator bin.Operator, instruction bin.Code, params string) bool {
	if len(params) < int(operator.Operands) {
		for _, next := range []bin.ValueType{bin.V128, bin.I32, bin.I64, bin.F32, bin.F64} {
			if someOperandsFit(t, runtime, operator, instruction, params+bin.Types(next)) {
				return true
			}
		}
		return false
	}
	signature := bin.FuncType{Params: params}
	if operator.Result != 0 {
		signature.Results = bin.Types(operator.Result)
	}
	var body bin.Code
	for i := range uint32(len(params)) {
		body = body.Op(bin.LocalGet, i)
	}
	return compiles(t, runtime, &bin.Module{
		Types: []bin.FuncType{signature}, Memories: []bin.Limits{{Min: 1}},
		Funcs: []bin.Func{{Body: body.Raw(instruction...).Op(bin.End)}},
	}) == nil
}
