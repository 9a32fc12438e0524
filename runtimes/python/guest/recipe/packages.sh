# shellcheck shell=bash
# numpy, pandas and scipy, built by their own meson files with tools/cc and
# tools/fortran as the compilers.

build_numpy() {
	configure_package numpy -Dblas=none -Dlapack=none -Dallow-noblas=true -Ddisable-optimization=true \
		-Ddisable-threading=true -Ddisable-highway=true -Ddisable-svml=true -Ddisable-intel-sort=true
	OPTIMIZE=-O2 build_modules numpy '_tests\.|/_simd\.|/lapack_lite\.'
	export_numpy_headers
}

# pandas and scipy are built for size, which decides how long the image takes to compile.
build_pandas() {
	printf '__version__ = "2.2.3"\n__git_version__ = ""\n' >"$SRC/pandas/_version_meson.py"
	configure_package pandas -Dwarning_level=0
	OPTIMIZE=-Os build_modules pandas '/sas\.|/byteswap\.'
}

build_scipy() {
	local module
	cd "$SRC/scipy/submodules" || return
	for module in scipy/_lib/* scipy/sparse/linalg/_propack/PROPACK; do
		[ -n "$(ls -A "../$module")" ] || cp -r "$module/." "../$module"
	done
	write_pkg_config
	configure_package scipy -Dblas=wasm-lapack -Dlapack=wasm-lapack -Duse-pythran=false
	OPTIMIZE=-Os build_modules scipy '_test|_ctest|_cytest|/io/|_propack|_unuran|/cython_optimize/'
}

# configure_package NAME OPTION...
configure_package() {
	local name=$1
	shift
	[ -f "$OUT/$name/build.ninja" ] && return
	write_cross_file
	OPTIMIZE=-Os python "$SRC/numpy/vendored-meson/meson/meson.py" setup "$OUT/$name" "$SRC/$name" \
		--cross-file "$OUT/cross.ini" --prefix=/python -Dbuildtype=release -Db_ndebug=true "$@"
}

# build_modules NAME SKIPPED: builds the package's generated Python files, and
# its extension modules but for those whose paths match SKIPPED.
build_modules() {
	cd "$OUT/$1" || return
	ninja -t targets all | cut -d: -f1 | grep -E "^$1/.*\.(so|py)\$" | grep -vE "$2" | xargs ninja -j"$JOBS" -k0
}

# The headers and libraries that tools/cc gives to pandas and scipy. Times are
# kept, since a newer header would rebuild both.
export_numpy_headers() {
	local headers=$OUT/numpy-include built=$OUT/numpy/numpy
	mkdir -p "$headers"
	cp -rpu "$SRC/numpy/numpy/_core/include/numpy" "$headers"
	cp -pu "$built"/_core/{_numpyconfig.h,__{multiarray,ufunc}_api.h} "$headers/numpy"
	ln -sf "$built/_core/libnpymath.a" "$built/random/libnpyrandom.a" "$headers"
}

write_cross_file() {
	[ -f "$OUT/cross.ini" ] && return
	local flags="'-I$GUEST/shim/include', '-w', '-DCYTHON_CLINE_IN_TRACEBACK=0'"
	cat >"$OUT/cross.ini" <<-EOF
		[binaries]
		c = ['$GUEST/tools/cc', 'wcc']
		cpp = ['$GUEST/tools/cc', 'wcxx']
		fortran = '$GUEST/tools/fortran'
		ar = 'llvm-ar-19'
		strip = 'true'
		python = '$TOOLS/bin/python'
		python3 = '$TOOLS/bin/python'
		cython = '$TOOLS/bin/cython'
		pkg-config = '$TOOLS/bin/pkg-config'

		[properties]
		longdouble_format = 'IEEE_QUAD_LE'
		needs_exe_wrapper = true
		skip_sanity_check = true
		pkg_config_libdir = '$OUT/pkg-config'

		[built-in options]
		c_args = [$flags, '-Wno-incompatible-function-pointer-types']
		cpp_args = [$flags, '-DPOCKETFFT_NO_MULTITHREADING', '-DBOOST_MATH_DISABLE_THREADS']

		[host_machine]
		system = 'wasi'
		cpu_family = 'wasm32'
		cpu = 'wasm32'
		endian = 'little'
	EOF
}

# LAPACK is linked once per image, so its entry here is empty. Under the name
# "blas", meson would try to link it.
write_pkg_config() {
	mkdir -p "$OUT/pkg-config"
	cd "$OUT/pkg-config" || return
	printf 'Name: wasm-lapack\nDescription:\nVersion: 3.12.1\n' >wasm-lapack.pc
	printf 'Name: pybind11\nDescription:\nVersion: 2.13.6\nCflags: -I%s\n' "$TOOLS/lib/python3.13/site-packages/pybind11/include" >pybind11.pc
}
