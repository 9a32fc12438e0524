package link

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

var wordToWord = bin.FuncType{Params: word, Results: word}

// evaluate links functions of one i32 parameter and one local, with two tags, and
// calls the first. It returns the result and the tag that is left unwinding.
func evaluate(t *testing.T, argument uint64, bodies ...bin.Code) (result, tag uint64) {
	t.Helper()
	module := &bin.Module{Types: []bin.FuncType{wordToWord}}
	for _, body := range bodies {
		module.Funcs = append(module.Funcs, bin.Func{Locals: []bin.Locals{{Count: 1, Type: bin.I32}}, Body: slices.Clone(body).Op(bin.End)})
	}
	o := &object{Module: module, tags: []string{"first", "second"}}
	for i := range module.Funcs {
		o.functions = append(o.functions, &function{owner: o, signature: wordToWord, Func: &module.Funcs[i]})
	}
	l := &linker{
		main: o, objects: []*object{o}, memory: make([]byte, 64), dataEnd: 64,
		table: append([]*function{nil}, o.functions...), exportedFunctions: map[string]*function{"run": o.functions[0]},
	}
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	instance, err := runtime.Instantiate(t.Context(), l.emit().Encode())
	require.NoError(t, err)
	results, err := instance.ExportedFunction("run").Call(t.Context(), argument)
	require.NoError(t, err)
	return results[0], instance.ExportedGlobal(UnwindingExport).Get()
}

func code() bin.Code { return nil }

func TestExceptionsKeepTheirMeaning(t *testing.T) {
	yields := bin.Yields(bin.I32)
	try := func() bin.Code { return code().Open(bin.Try, yields) }
	// thrower throws its argument with the first tag, unless that is zero.
	thrower := code().Op(bin.LocalGet, 0).Open(bin.If, bin.Void).Op(bin.LocalGet, 0).Op(bin.Throw, 0).Op(bin.End).I32(50)
	calls := map[string]bin.Code{
		"inlined":  code().Op(bin.LocalGet, 0).Op(bin.Call, 1),
		"direct":   code().Op(bin.LocalGet, 0).Op(bin.Call, 2),
		"indirect": code().Op(bin.LocalGet, 0).I32(2).Op(bin.CallIndirect, 0, 0),
	}
	large := append(slices.Repeat(code().Op(bin.Nop), maxInlinedBytes), calls["inlined"]...)
	for name, call := range calls {
		addOne := code().I32(1).Op(bin.I32Add).Op(bin.End)
		for _, c := range []struct {
			name        string
			body        bin.Code
			result, tag uint64
		}{
			{"caught", slices.Concat(try(), call, code().Op(bin.Catch, 0), addOne), 8, 0},
			{"another tag", slices.Concat(try(), call, code().Op(bin.Catch, 1), addOne), 0, 1},
			{"second clause", slices.Concat(try(), call, code().Op(bin.Catch, 1).Op(bin.CatchAll).I32(3).Op(bin.End)), 3, 0},
			{"rethrown", slices.Concat(try(), try(), call, code().Op(bin.CatchAll).Op(bin.Rethrow, 0).Op(bin.End).Op(bin.Catch, 0), addOne), 8, 0},
			{"delegated", slices.Concat(try(), try(), try(), call, code().Op(bin.Delegate, 1).Op(bin.CatchAll).I32(0).Op(bin.End).Op(bin.Catch, 0), addOne), 8, 0},
			{"branch out", slices.Concat(try(), try(), call, code().Op(bin.Br, 1).Op(bin.Catch, 0).Op(bin.Br, 2).Op(bin.End).Op(bin.Drop).I32(0).Op(bin.End)), 7, 0},
			{"local kept", slices.Concat(try().I32(9).Op(bin.LocalSet, 1), call, code().Op(bin.CatchAll).Op(bin.LocalGet, 1).Op(bin.End)), 9, 0},
		} {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				result, tag := evaluate(t, 7, c.body, thrower, large)
				require.Equal(t, [2]uint64{c.result, c.tag}, [2]uint64{result, tag})
				result, tag = evaluate(t, 0, c.body, thrower, large)
				require.Equal(t, [2]uint64{50, 0}, [2]uint64{result, tag})
			})
		}
	}
}

func TestAnInlinedCalleeStartsWithZeroLocalsAndReturnsToItsCaller(t *testing.T) {
	accumulate := code().Op(bin.LocalGet, 1).Op(bin.LocalGet, 0).Op(bin.I32Add).Op(bin.LocalTee, 1).Op(bin.Return)
	result, _ := evaluate(t, 5, code().Op(bin.LocalGet, 0).Op(bin.Call, 1).Op(bin.Call, 1).Op(bin.LocalGet, 0).Op(bin.I32Add), accumulate)
	require.EqualValues(t, 10, result)
}

func TestOnlyConstantsThatAreAddressesAreRebased(t *testing.T) {
	pointer := code().I32(8).I32(16).Op(bin.I32Store, 2, 4)
	pointee := code().I32(16).Op(bin.LocalTee, 1).Op(bin.LocalGet, 0).Op(bin.I32Store, 2, 0)
	body := slices.Concat(pointer, pointee).I32(12).Op(bin.I32Load, 2, 0).Op(bin.I32Load, 2, 0).Op(bin.LocalGet, 1).Op(bin.I32Add)
	result, _ := evaluate(t, 5, body)
	require.EqualValues(t, 21, result)
}

func TestTheLastFieldOfVisibleMemoryCanStillBeRead(t *testing.T) {
	// The later access, which is never made, would be out of the guest's bounds.
	const i32Mul = 0x6c
	end := code().Op(bin.MemorySize, 0).I32(bin.PageSize).Op(i32Mul).I32(4).Op(bin.I32Sub).Op(bin.LocalTee, 1)
	body := end.Op(bin.LocalGet, 0).Op(bin.I32Store, 2, 0).Op(bin.LocalGet, 1).Op(bin.I32Load, 2, 0).Op(bin.Return).
		Op(bin.LocalGet, 1).Op(bin.I32Load, 2, 4000)
	result, _ := evaluate(t, 5, body)
	require.EqualValues(t, 5, result)
}

func TestOnlySlotsThatDoNothingButSpillAreRemoved(t *testing.T) {
	const frame = 9
	prologue := code().Op(bin.GlobalGet, 0).I32(16).Op(bin.I32Sub).Op(bin.LocalTee, frame)
	store := code().Op(bin.LocalGet, frame).Op(bin.LocalGet, 1).Op(bin.I32Store, 2, 4)
	reload := code().Op(bin.LocalGet, frame).Op(bin.I32Load, 2, 4).Op(bin.LocalSet, 1)
	call, catch := code().Op(bin.Call, 0), code().Op(bin.Catch, 0)

	kept, removed := removeSpills(slices.Concat(prologue, store, call, store, call, catch, reload), 2)
	require.Equal(t, 1, removed)
	require.Equal(t, slices.Concat(prologue, call, call, catch), kept)

	for name, body := range map[string]bin.Code{
		"a call without a store": slices.Concat(prologue, store, call, call, catch, reload),
		"changed before a call":  slices.Concat(prologue, store, call, store, code().Op(bin.LocalSet, 1), call, catch, reload),
		"read elsewhere":         slices.Concat(prologue, store, call, reload, store, call, catch, reload),
		"into another local":     slices.Concat(prologue, store, call, store, call, catch, reload[:len(reload)-1], code().Raw(2)),
	} {
		kept, removed := removeSpills(body, 2)
		require.Zero(t, removed, name)
		require.Equal(t, body, kept, name)
	}
}
