package rewrite

import bin "github.com/petri-run/petri/runtimes/wasmbin"

// A br_table compiles to an indirect jump. Hosts that guard against Spectre, as
// cloud machines do, turn off the prediction of those, and every bytecode of an
// interpreter then stalls the pipeline. A tree of comparisons is predicted well.
const maxSwitchRanges = 1024

// labelRange is a run of indices with one target, up to the next run's start.
type labelRange struct{ start, label uint32 }

func labelRanges(labels []uint32) []labelRange {
	var ranges []labelRange
	for i, label := range labels {
		if i == 0 || label != labels[i-1] {
			ranges = append(ranges, labelRange{uint32(i), label})
		}
	}
	return ranges
}

// bisect writes what a br_table on a local does, from inside depth more blocks.
func bisect(out bin.Code, local uint32, ranges []labelRange, depth uint32) bin.Code {
	if len(ranges) == 1 {
		return out.Op(bin.Br, ranges[0].label+depth)
	}
	half := len(ranges) / 2
	out = out.Op(bin.LocalGet, local).I32(int32(ranges[half].start)).Op(bin.I32LtU)
	out = bisect(out.Open(bin.If, bin.Void), local, ranges[:half], depth+1)
	out = endIf(out)
	return bisect(out, local, ranges[half:], depth)
}

func (f *function) translateSwitch(in bin.Instruction) {
	ranges := labelRanges(in.Labels())
	if len(ranges) > maxSwitchRanges || f.carriesValues(ranges[0].label) {
		f.out = append(f.out, in.Raw...)
		return
	}
	index := f.scratchLocal(bin.I32, 0)
	f.out = bisect(f.out.Op(bin.LocalSet, index), index, ranges, 0)
}

// translateBranch writes a br_if as an if. wazero then branches on a comparison's
// flags, where for a br_if it first moves them into a register.
func (f *function) translateBranch(in bin.Instruction) {
	if f.carriesValues(in.Index) {
		f.out = append(f.out, in.Raw...)
		return
	}
	f.out = endIf(f.out.Open(bin.If, bin.Void).Op(bin.Br, in.Index+1))
}

// endIf adds an empty else, without which wazero forgets the bounds that it has checked.
func endIf(out bin.Code) bin.Code { return out.Op(bin.Else).Op(bin.End) }

func (f *function) carriesValues(label uint32) bool {
	target := f.target(label)
	if target.op == bin.Loop {
		return target.signature.Params != ""
	}
	return target.signature.Results != ""
}
