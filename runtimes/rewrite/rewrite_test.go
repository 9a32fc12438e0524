package rewrite_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/rewrite"
	bin "github.com/petri-run/petri/runtimes/wasmbin"
)

var (
	errOutOfFuel  = errors.New("out of fuel")
	errOutOfStack = errors.New("out of stack")
)

// instantiate stands in for the sandbox, with three slices of fuel.
func instantiate(t *testing.T, config wazero.RuntimeConfig, result *rewrite.Result) api.Module {
	t.Helper()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), config)
	t.Cleanup(func() { runtime.Close(context.Background()) })
	slices := 0
	_, err := runtime.NewHostModuleBuilder(rewrite.MeterModule).NewFunctionBuilder().WithFunc(func(_, stack int64) int64 {
		if stack < 0 {
			panic(errOutOfStack)
		}
		if slices++; slices == 3 {
			panic(errOutOfFuel)
		}
		return runtimes.FuelSlice
	}).Export(rewrite.RefuelImport).Instantiate(t.Context())
	require.NoError(t, err)
	module, err := runtime.Instantiate(t.Context(), result.Binary)
	require.NoError(t, err)
	for _, segment := range result.Data {
		require.True(t, module.Memory().Write(segment.Offset, segment.Bytes))
	}
	return module
}

func rewritten(t *testing.T, m *bin.Module) *rewrite.Result {
	t.Helper()
	result, err := rewrite.Module(t.Context(), m.Encode(), rewrite.Options{})
	require.NoError(t, err)
	return result
}

func callMain(t *testing.T, m *bin.Module, args ...uint64) ([]uint64, error) {
	t.Helper()
	return instantiate(t, wazero.NewRuntimeConfig(), rewritten(t, m)).ExportedFunction("main").Call(t.Context(), args...)
}

// behavesAlike runs the original in wazero's interpreter and the rewritten module
// in its compiler, and reports whether they returned rather than trapped.
func behavesAlike(t *testing.T, choices []byte) bool {
	m := generate(choices)
	args := []uint64{3, 1 << 40, api.EncodeF32(1.5), api.EncodeF64(-2.5), 11, 12}
	after := instantiate(t, wazero.NewRuntimeConfig(), rewritten(t, m))
	got, gotErr := after.ExportedFunction("main").Call(t.Context(), args...)
	if errors.Is(gotErr, errOutOfFuel) || errors.Is(gotErr, errOutOfStack) {
		return false
	}
	before := instantiate(t, wazero.NewRuntimeConfigInterpreter(), &rewrite.Result{Binary: m.Encode()})
	want, wantErr := before.ExportedFunction("main").Call(t.Context(), args...)

	require.Equal(t, wantErr == nil, gotErr == nil, "%v against %v", wantErr, gotErr)
	for i := range want {
		require.Equal(t, uint32(want[i]), uint32(got[i]))
	}
	wantMemory, _ := before.Memory().Read(0, before.Memory().Size())
	gotMemory, _ := after.Memory().Read(0, after.Memory().Size())
	require.True(t, slices.Equal(wantMemory, gotMemory), "the memories differ")
	return wantErr == nil
}

func randomChoices(seed byte) []byte {
	choices := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(choices)
	return choices
}

func TestRewrittenModulesBehaveLikeTheOriginals(t *testing.T) {
	returned := 0
	for seed := range byte(150) {
		if behavesAlike(t, randomChoices(seed)) {
			returned++
		}
	}
	require.Greater(t, returned, 50, "too few modules ran to their end to show anything")
}

func FuzzBehaviour(f *testing.F) {
	for seed := range byte(4) {
		f.Add(randomChoices(seed))
	}
	f.Fuzz(func(t *testing.T, choices []byte) { behavesAlike(t, choices) })
}

// Any bytes are either refused or become a valid module.
func FuzzBinary(f *testing.F) {
	for seed := range byte(4) {
		f.Add(generate(randomChoices(seed)[:150]).Encode())
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		result, err := rewrite.Module(t.Context(), binary, rewrite.Options{})
		if err != nil {
			return
		}
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer runtime.Close(t.Context())
		_, err = runtime.CompileModule(t.Context(), result.Binary)
		require.NoError(t, err)
	})
}

func moduleOf(signature bin.FuncType, bodies ...bin.Code) *bin.Module {
	m := &bin.Module{Types: []bin.FuncType{signature}, Memories: []bin.Limits{{Min: 64}}, Exports: []bin.Export{{Name: "main"}}}
	for _, body := range bodies {
		m.Funcs = append(m.Funcs, bin.Func{Body: body.Op(bin.End)})
	}
	return m
}

func TestSelectOfASpilledFloatIsRight(t *testing.T) {
	const f64Add = 0xa0
	constant := func(value float64) bin.Code {
		return bin.Code{}.I64(int64(math.Float64bits(value))).Op(bin.F64ReinterpretI64)
	}
	m := moduleOf(bin.FuncType{Params: bin.Types(bin.F64, bin.I32), Results: bin.Types(bin.F64)},
		bin.Code{}.Op(bin.LocalGet, 0).Raw(constant(5)...).Op(f64Add).Op(bin.LocalTee, 0).
			Op(bin.LocalGet, 0).I32(0).Op(bin.Call, 1).Op(bin.LocalGet, 1).Op(bin.Select),
		constant(1))
	for condition, want := range []float64{1, 7} {
		results, err := callMain(t, m, api.EncodeF64(2), uint64(condition))
		require.NoError(t, err)
		require.Equal(t, want, api.DecodeF64(results[0]))
	}
}

func TestEveryWayToRunForEverReachesTheHost(t *testing.T) {
	doubling := make([]bin.Code, 60)
	for i := range uint32(59) {
		doubling[i] = bin.Code{}.Op(bin.Call, i+1).Op(bin.Call, i+1)
	}
	for name, c := range map[string]struct {
		bodies []bin.Code
		want   error
	}{
		"a loop":            {[]bin.Code{bin.Code{}.Open(bin.Loop, bin.Void).Op(bin.Br, 0).Op(bin.End)}, errOutOfFuel},
		"a loop by table":   {[]bin.Code{bin.Code{}.Open(bin.Loop, bin.Void).I32(9).Op(bin.BrTable, 1, 1, 0).Op(bin.End)}, errOutOfFuel},
		"a tree of calls":   {doubling, errOutOfFuel},
		"recursion":         {[]bin.Code{bin.Code{}.Op(bin.Call, 0)}, errOutOfStack},
		"a few large fills": {[]bin.Code{slices.Repeat(bin.Code{}.I32(0).I32(0).I32(4<<20).Op(bin.MemoryFill, 0), 8)}, errOutOfFuel},
	} {
		t.Run(name, func(t *testing.T) {
			m := moduleOf(bin.FuncType{}, c.bodies...)
			if errors.Is(c.want, errOutOfStack) {
				m.Funcs[0].Locals = []bin.Locals{{Count: 100, Type: bin.I64}}
			}
			_, err := callMain(t, m)
			require.ErrorIs(t, err, c.want)
		})
	}
}

func fuelBurnt(t *testing.T, m *bin.Module) int64 {
	module := instantiate(t, wazero.NewRuntimeConfigInterpreter(), rewritten(t, m))
	_, err := module.ExportedFunction("main").Call(t.Context())
	require.NoError(t, err)
	return runtimes.FuelSlice - int64(module.ExportedGlobal(rewrite.FuelExport).Get())
}

func TestLongStraightCodePaysByItsLength(t *testing.T) {
	const instructions = 100_000
	m := moduleOf(bin.FuncType{}, slices.Repeat(bin.Code{}.I32(1).Op(bin.Drop), instructions/2))
	require.InDelta(t, instructions/4, fuelBurnt(t, m), 100)
}

func TestABranchPaysForTheLocalsThatItMayMove(t *testing.T) {
	m := moduleOf(bin.FuncType{}, bin.Code{}.Op(bin.Br, 0))
	m.Funcs[0].Locals = []bin.Locals{{Count: 64_000, Type: bin.I64}}
	require.Equal(t, int64(1000), fuelBurnt(t, m))
}

func TestReturningGivesTheStackBack(t *testing.T) {
	// Each of the 30,000 calls takes 16 KB of the budget, and leaves by another way.
	loop := bin.Code{}.Open(bin.Loop, bin.Void).Op(bin.Call, 1).Op(bin.Call, 2).Op(bin.Call, 3).
		Op(bin.LocalGet, 0).I32(1).Op(bin.I32Add).Op(bin.LocalTee, 0).I32(10_000).Op(bin.I32LtU).Op(bin.BrIf, 0).Op(bin.End)
	call := func() bin.Code { return bin.Code{}.Op(bin.Call, 4) }
	m := moduleOf(bin.FuncType{}, loop, call(), call().Op(bin.Return), call().I32(1).Op(bin.BrIf, 0), nil)
	for i := range m.Funcs {
		m.Funcs[i].Locals = []bin.Locals{{Count: 1000, Type: bin.I32}}
	}
	_, err := callMain(t, m)
	require.NoError(t, err)
}

func TestDataAndConstantTablesAreTakenOut(t *testing.T) {
	result := rewritten(t, generate(nil))
	m, err := bin.Decode(result.Binary)
	require.NoError(t, err)
	require.Empty(t, m.Data)
	require.Empty(t, m.Tables)
	require.Empty(t, m.Elements)
	require.Equal(t, []rewrite.Segment{{Offset: 5, Bytes: []byte("some initial memory")}}, result.Data)
	require.Len(t, result.Globals, 1)
}

func TestAModuleCannotReachTheMeter(t *testing.T) {
	setsFuel := moduleOf(bin.FuncType{}, bin.Code{}.I64(1<<60).Op(bin.GlobalSet, 0))
	importsRefuel := moduleOf(bin.FuncType{}, nil)
	importsRefuel.Imports = []bin.Import{{Module: rewrite.MeterModule, Name: rewrite.RefuelImport}}
	for m, want := range map[*bin.Module]string{setsFuel: "invalid global index", importsRefuel: "does not exist"} {
		_, err := rewrite.Module(t.Context(), m.Encode(), rewrite.Options{})
		require.ErrorContains(t, err, want)
	}
}
