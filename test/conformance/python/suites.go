package main

// suite is a sample of one project's own tests.
type suite struct {
	name string
	// imports choose the image, and are made once for all of the suite's files.
	imports string
	// files are patterns below the staged directory.
	files []string
	// most is the number of tests to take from each file, or 0 for all.
	most int
}

var suites = []suite{
	{name: "cpython", imports: "unittest", files: []string{
		"test/test_math.py", "test/test_cmath.py", "test/test_float.py", "test/test_complex.py", "test/test_long.py",
		"test/test_int.py", "test/test_pow.py", "test/test_strtod.py", "test/test_fractions.py", "test/test_statistics.py",
		"test/test_decimal.py", "test/test_random.py", "test/test_json/test_*.py", "test/test_re.py",
		"test/datetimetester.py", "test/test_strptime.py", "test/test_struct.py", "test/test_zlib.py", "test/test_hashlib.py",
	}},
	{name: "numpy", imports: "numpy.conftest", most: 400, files: []string{
		"numpy/_core/tests/test_*.py", "numpy/fft/tests/test_*.py", "numpy/lib/tests/test_*.py", "numpy/linalg/tests/test_*.py",
		"numpy/ma/tests/test_*.py", "numpy/polynomial/tests/test_*.py", "numpy/random/tests/test_*.py",
	}},
	{name: "pandas", imports: "pandas.conftest, scipy", most: 50, files: []string{
		"pandas/tests/test_algos.py", "pandas/tests/test_nanops.py", "pandas/tests/test_sorting.py",
		"pandas/tests/test_take.py", "pandas/tests/apply/test_frame_apply.py", "pandas/tests/arithmetic/test_numeric.py",
		"pandas/tests/arithmetic/test_datetime64.py", "pandas/tests/frame/test_constructors.py",
		"pandas/tests/frame/test_reductions.py", "pandas/tests/frame/test_stack_unstack.py",
		"pandas/tests/frame/methods/test_astype.py", "pandas/tests/frame/methods/test_cov_corr.py",
		"pandas/tests/frame/methods/test_describe.py", "pandas/tests/frame/methods/test_interpolate.py",
		"pandas/tests/frame/methods/test_quantile.py", "pandas/tests/frame/methods/test_rank.py",
		"pandas/tests/frame/methods/test_sort_values.py", "pandas/tests/frame/methods/test_shift.py",
		"pandas/tests/groupby/test_groupby.py", "pandas/tests/groupby/test_reductions.py",
		"pandas/tests/groupby/test_counting.py", "pandas/tests/groupby/test_categorical.py",
		"pandas/tests/groupby/aggregate/test_aggregate.py", "pandas/tests/groupby/transform/test_transform.py",
		"pandas/tests/groupby/methods/test_nth.py", "pandas/tests/groupby/methods/test_quantile.py",
		"pandas/tests/groupby/methods/test_value_counts.py", "pandas/tests/indexing/test_loc.py",
		"pandas/tests/indexing/test_iloc.py", "pandas/tests/indexes/multi/test_indexing.py",
		"pandas/tests/indexes/multi/test_setops.py", "pandas/tests/io/json/test_pandas.py",
		"pandas/tests/io/json/test_normalize.py", "pandas/tests/io/parser/common/test_common_basic.py",
		"pandas/tests/resample/test_datetime_index.py", "pandas/tests/reshape/test_pivot.py",
		"pandas/tests/reshape/test_cut.py", "pandas/tests/reshape/test_melt.py",
		"pandas/tests/reshape/merge/test_merge.py", "pandas/tests/reshape/merge/test_merge_asof.py",
		"pandas/tests/reshape/concat/test_concat.py", "pandas/tests/strings/test_strings.py",
		"pandas/tests/tools/test_to_datetime.py", "pandas/tests/tools/test_to_numeric.py",
		"pandas/tests/window/test_rolling.py", "pandas/tests/window/test_ewm.py", "pandas/tests/window/test_groupby.py",
	}},
	{name: "scipy", imports: "scipy.conftest", most: 60, files: []string{
		"scipy/cluster/tests/test_hierarchy.py", "scipy/cluster/tests/test_vq.py", "scipy/fft/tests/test_basic.py",
		"scipy/fft/tests/test_real_transforms.py", "scipy/integrate/tests/test_integrate.py",
		"scipy/integrate/tests/test_quadpack.py", "scipy/integrate/tests/test_quadrature.py",
		"scipy/integrate/_ivp/tests/test_ivp.py", "scipy/interpolate/tests/test_bsplines.py",
		"scipy/interpolate/tests/test_fitpack.py", "scipy/interpolate/tests/test_fitpack2.py",
		"scipy/interpolate/tests/test_interpnd.py", "scipy/interpolate/tests/test_interpolate.py",
		"scipy/interpolate/tests/test_polyint.py", "scipy/interpolate/tests/test_rbfinterp.py",
		"scipy/interpolate/tests/test_rgi.py", "scipy/linalg/tests/test_basic.py", "scipy/linalg/tests/test_blas.py",
		"scipy/linalg/tests/test_decomp.py", "scipy/linalg/tests/test_decomp_cholesky.py",
		"scipy/linalg/tests/test_decomp_lu.py", "scipy/linalg/tests/test_lapack.py",
		"scipy/linalg/tests/test_matfuncs.py", "scipy/linalg/tests/test_solvers.py",
		"scipy/ndimage/tests/test_filters.py", "scipy/ndimage/tests/test_interpolation.py",
		"scipy/ndimage/tests/test_measurements.py", "scipy/odr/tests/test_odr.py", "scipy/optimize/tests/test_cobyla.py",
		"scipy/optimize/tests/test_least_squares.py",
		"scipy/optimize/tests/test_lsq_linear.py", "scipy/optimize/tests/test_minpack.py",
		"scipy/optimize/tests/test_nnls.py", "scipy/optimize/tests/test_optimize.py",
		"scipy/optimize/tests/test_slsqp.py", "scipy/optimize/tests/test_zeros.py",
		"scipy/signal/tests/test_filter_design.py", "scipy/signal/tests/test_fir_filter_design.py",
		"scipy/signal/tests/test_peak_finding.py", "scipy/signal/tests/test_savitzky_golay.py",
		"scipy/signal/tests/test_signaltools.py", "scipy/signal/tests/test_spectral.py",
		"scipy/signal/tests/test_upfirdn.py", "scipy/sparse/linalg/_dsolve/tests/test_linsolve.py",
		"scipy/sparse/linalg/_eigen/arpack/tests/test_arpack.py", "scipy/spatial/tests/test_distance.py",
		"scipy/spatial/tests/test_kdtree.py", "scipy/spatial/tests/test_qhull.py", "scipy/special/tests/test_basic.py",
		"scipy/special/tests/test_boost_ufuncs.py", "scipy/special/tests/test_orthogonal.py",
		"scipy/special/tests/test_orthogonal_eval.py", "scipy/special/tests/test_spherical_bessel.py",
		"scipy/stats/tests/test_binned_statistic.py", "scipy/stats/tests/test_correlation.py",
		"scipy/stats/tests/test_discrete_distns.py", "scipy/stats/tests/test_distributions.py",
		"scipy/stats/tests/test_hypotests.py", "scipy/stats/tests/test_kdeoth.py", "scipy/stats/tests/test_morestats.py",
		"scipy/stats/tests/test_mstats_basic.py", "scipy/stats/tests/test_multivariate.py",
		"scipy/stats/tests/test_qmc.py", "scipy/stats/tests/test_rank.py", "scipy/stats/tests/test_stats.py",
	}},
}
