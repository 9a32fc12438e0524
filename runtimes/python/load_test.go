package python_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/runtimes/python"
	"github.com/petri-run/petri/runtimes/sandbox"
	"github.com/petri-run/petri/test/cases"
)

func TestAScriptGetsOnlyThePackagesThatItNeeds(t *testing.T) {
	for source, want := range map[string]string{
		"# np.mean, in a comment\nnote = 'pd.DataFrame'":              `[]`,
		"pd = 3\nfor np in [pd]: np + pd\ndef f(scipy): return scipy": `[]`,
		"import dateutil.parser, pytz":                                `[]`,
		"def f(): return np.pi":                                       `["numpy"]`,
		"np = np.pi":                                                  `["numpy"]`,
		"if json:\n    from numpy.linalg import inv":                  `["numpy"]`,
		"f = lambda: pd.NA":                                           `["numpy","pandas"]`,
		"from scipy.stats import norm":                                `["numpy","scipy"]`,
		"f = lambda: pd.Series().corr":                                `["numpy","pandas","scipy"]`,
		"import importlib":                                            `["numpy","pandas","scipy"]`,
		"f = lambda: eval('1')":                                       `["numpy","pandas","scipy"]`,
	} {
		const report = "\nimport sys\nreturn [name for name in ('numpy', 'pandas', 'scipy') if name in sys.modules]"
		require.JSONEq(t, want, output(t, source+report), source)
	}
}

func TestItemsImportNothing(t *testing.T) {
	for _, source := range []string{
		"import statistics, csv\nfrom datetime import datetime\nfrom xml.etree import ElementTree\ndatetime.strptime('2026', '%Y')",
		"np.median(np.fft.fft(np.random.rand(4)).real); np.char.upper(['a']); np.polynomial.Polynomial([1]); np.unique([1]); str(np.eye(2))",
		"f = pd.DataFrame({'a': [1, 2], 'b': 'x'}); f.pivot_table('a', 'b').to_dict(); str(f); f.to_csv(); f.to_json(); f[['a']].corr('spearman')",
		"scipy.ndimage.uniform_filter1d([1.0, 2], 1); scipy.stats.norm.ppf(0.9); scipy.optimize.minimize(abs, 1); scipy.integrate.quad(abs, 0, 1)",
	} {
		require.Equal(t, "[]", output(t, "import sys\nbefore = set(sys.modules)\n"+source+"\nreturn set(sys.modules) - before"), source)
	}
}

func TestConstantPatternsAreCompiledAhead(t *testing.T) {
	const script = "import re\nPATTERN = %s\ndef find(): return [re.sub(%s, r'<\\1>', 'Ab', flags=re.I), re.findall(%[2]s, 'Ab')]\nreturn find()"
	late := run(t, fmt.Sprintf(script, "r'([a-z])'.lower()", "PATTERN"))
	require.JSONEq(t, `["<A><b>", ["b"]]`, string(late.Output))
	for _, source := range []string{fmt.Sprintf(script, "0", "r'([a-z])'"), fmt.Sprintf(script, "r'([a-z])'", "PATTERN")} {
		ahead := run(t, source)
		require.Equal(t, late.Output, ahead.Output)
		require.Less(t, 3*ahead.Fuel, late.Fuel, source)
	}
}

func TestConstantDateFormatsParseAsOthersDo(t *testing.T) {
	require.Equal(t, "[[],true]", output(t, `import random
from datetime import datetime
def parse(text, form):
    try:
        return datetime.strptime(text, form)
    except ValueError:
        return None
random.seed(1)
wrong, parsed = [], 0
for form in ('%Y-%m-%d', '%d/%m/%Y %H:%M', '%Y%m%dT%H%M%S', '%Y-%m', '%Y-%m-%d %M'):
    for _ in range(400):
        text = form.replace('%Y', random.choice(['2024', '2023', '0000', '99']))
        for directive in 'mdHMS':
            text = text.replace('%' + directive, random.choice(['1', '02', '12', '12', '29', '31', '61', ' 3', '٣']))
        mine, usual = parse(text, form), parse('on ' + text, 'on ' + form)
        parsed += mine is not None
        if mine != usual:
            wrong.append([text, form])
return [wrong, parsed > 100]`))
}

func TestConstantTimeZonesAreReadAhead(t *testing.T) {
	for module, reader := range map[string]string{"zoneinfo": "ZoneInfo", "pytz": "timezone", "dateutil.tz": "gettz"} {
		const script = "import datetime, %s\nreturn datetime.datetime.fromtimestamp(0, %[1]s.%s(%s))"
		ahead := run(t, fmt.Sprintf(script, module, reader, "'Asia/Tokyo'"))
		late := run(t, fmt.Sprintf(script, module, reader, "'asia/tokyo'.title()"))
		require.JSONEq(t, `"1970-01-01T09:00:00+09:00"`, string(ahead.Output), module)
		require.Less(t, 3*ahead.Fuel, 2*late.Fuel, module)
	}
}

func TestAScriptHoldsLittleMemoryOfItsOwn(t *testing.T) {
	for _, source := range []string{"return 1", "return np.pi", "return pd.NA, scipy.stats"} {
		require.Less(t, load(t, source).Size(), int64(4<<20), source)
	}
}

func TestTheLargestScriptLoadsWithinTheDefaultLimits(t *testing.T) {
	const line = "total += len('ab') * 2 # a line\n"
	count := api.Python.MaxSourceBytes()/len(line) - 1
	require.Equal(t, strconv.Itoa(4*count), output(t, "total = 0\n"+strings.Repeat(line, count)+"return total"))
}

func TestMakingARuntimeDoesNothing(t *testing.T) {
	dir := t.TempDir()
	fresh := python.New(sandbox.NewHost(dir))
	require.Equal(t, runtimes.Uncompiled, fresh.State())
	require.ErrorContains(t, fresh.Install(t.Context(), "python.tgz"), "built in")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestInstallLeavesNothingSlowForAnotherProcess(t *testing.T) {
	require.NoError(t, runtime(t).Install(t.Context(), ""))
	other := python.New(sandbox.NewHost(cases.CacheDir(t)))
	require.Equal(t, runtimes.Ready, other.State())
	var steps []string
	ctx := runtimes.WithProgress(t.Context(), func(step string) { steps = append(steps, step) })
	script, err := other.Load(ctx, []byte("return scipy.stats.tmean(pd.Series([1, 2]))"), api.Limits{}.WithDefaults())
	require.NoError(t, err)
	defer script.Close()
	require.Equal(t, "1.5", string(script.Run(ctx, &runtimes.Item{Data: []byte("0"), Limits: api.Limits{}.WithDefaults()}).Output))
	require.Empty(t, steps)
}

func TestVersionIsThatOfTheImages(t *testing.T) {
	require.Equal(t, fmt.Sprintf("%q", runtime(t).Version()), output(t,
		`import sys
return f"CPython {sys.version.split()[0]}, numpy {np.__version__}, pandas {pd.__version__}, scipy {scipy.__version__}"`))
}
