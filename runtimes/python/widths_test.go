package python_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMaxsizeIsLargerThanATimestamp(t *testing.T) {
	require.Equal(t, `[1700000000000,9223372036854775807,[["a"]],[1],false]`, output(t, `import csv, itertools, re, sys
from sys import maxsize
csv.field_size_limit(sys.maxsize)
return [min(sys.maxsize, 1700000000000), maxsize, list(csv.reader(['a'])), [1][:maxsize], hasattr(sys, 'absent')]`))
}

const indices = "i = np.argsort([3, 1, 2])\nbig = np.array([2**40, 1, 2])\n"

func TestAValueThatAnArrayOfIndicesCannotHoldIsAnError(t *testing.T) {
	for _, statement := range []string{
		"i[:] = big", "i[[0, 1, 2]] = big", "i[i >= 0] = big", "i[::-1] = big * 1.0", "i.flat = big", "np.copyto(i, big)",
		"np.put(i, [0], big)", "np.putmask(i, i >= 0, big)", "i[:] = np.uint32([2**31] * 3)", "np.insert(i, 0, big)",
		"big.astype(i.dtype)", "np.datetime64('2026-01-01', 'ms').astype(np.intp)", "np.where(i > 0, i, 2**40)",
		"np.cumsum(big, out=i)", "np.abs(big, out=i)", "np.add.at(i, [0], big[:1])", "np.add.at(i, [0, 0], i[:2] + 2**30)",
		"np.multiply(i, 2**30, where=i > 0, out=i)", "np.sum(i + 2**30, dtype=np.intp)",
	} {
		failure := run(t, indices+statement).Error
		require.NotNil(t, failure, statement)
		require.Regexp(t, `^(Overflow|Index)Error: .* which has 32 bits; .*astype\(int\)`, failure.Message, statement)
		require.Equal(t, 3, failure.Line, statement)
	}
}

// The results are those of numpy and pandas on a 64-bit machine.
func TestWideIntegersKeepTheirValues(t *testing.T) {
	for script, want := range map[string]string{
		"i[:] = big % 1000 - 2**31\nreturn i":                                 "[-2147482872,-2147483647,-2147483646]",
		"return scipy.ndimage.convolve(i + 2**30, [1, 1, 1])":                 "[3221225476,3221225475,3221225474]",
		"return scipy.ndimage.convolve(input=i, weights=[2**31])":             "[2147483648,4294967296,0]",
		"return np.full_like(a=i, fill_value=big)":                            "[1099511627776,1,2]",
		"return scipy.sparse.csr_array(arg1=i[None] << 20).power(2).max()":    "4398046511104",
		"scipy.ndimage.laplace(input=np.ones(3), output=i)\nreturn i":         "[0,0,0]",
		"scipy.ndimage.laplace(np.ones(3), i)\nreturn i":                      "[0,0,0]",
		"return scipy.signal.convolve2d(i[None] << 20, i[None] << 20)":        "[[1099511627776,4398046511104,4398046511104,0,0]]",
		"m = scipy.sparse.csr_array((i << 20, (i, i)))\nreturn (m @ m).max()": "4398046511104",
		"return big.astype(np.int32)":                                         "[0,1,2]",
		"return pd.Series(i + 2**30).groupby([0, 0, 0]).sum()":                "[3221225475]",
		"return pd.Series(i).mask(i == 1, big * 1.0).astype(int)":             "[1099511627776,2,0]",
		"return pd.to_numeric(big, downcast='integer')":                       "[1099511627776,1,2]",
	} {
		require.Equal(t, want, output(t, indices+script), script)
	}
}

func TestRandomCountsAreThoseOfA64BitMachine(t *testing.T) {
	require.Equal(t, "[539617774533,10000065640,549756105525,[127,1608912127,64021076414788336]]", output(t, `np.random.seed(1)
return [np.random.geometric(1e-12), np.random.poisson(1e10), np.random.binomial(2**40, 0.5), np.random.zipf(1.02, 3)]`))
}
