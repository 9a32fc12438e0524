# shellcheck shell=bash
# The reference BLAS and LAPACK, translated by f2c, and f2c's run-time library.

# Families that neither numpy nor scipy calls. Some are beyond f2c.
readonly UNUSED_LAPACK='/.la_|svxx|rfsx|2stage|_aa|_rk|_rook|_3x?\.|laqz|gg(es|ev)3|svdx|svdq|tsqr|trsyl3|[cz]gejsv|xerbla'

build_lapack() {
	build_libf2c
	local archive=$OUT/lapack/liblapack.a
	mkdir -p "$OUT/lapack"
	cd "$OUT/lapack" || return
	if [ ! -f "$archive" ]; then
		printf '%s\n' "$SRC"/lapack/{BLAS/SRC/,SRC/,SRC/DEPRECATED/,INSTALL/?roundup}*.f | grep -vE "$UNUSED_LAPACK" |
			xargs -P"$JOBS" -n200 python "$GUEST/tools/f2c.py" --into .
		printf '%s\n' ./*.c | xargs -P"$JOBS" -n50 wcc -O1 -w -Wno-return-mismatch \
			-Wno-incompatible-function-pointer-types -I"$OUT/libf2c" -c
	fi
	[ "$archive" -nt "$GUEST/lapack/missing.cc" ] && return
	wcxx -O2 -Wall -Werror -fno-exceptions -c "$GUEST/lapack/missing.cc"
	llvm-ar-19 rcsD "$archive" ./*.o
}

build_libf2c() {
	[ -f "$OUT/libf2c/libf2c.a" ] && return
	mkdir -p "$OUT/libf2c"
	cd "$OUT/libf2c" || return
	local source=$SRC/libf2c2
	# Subroutines return nothing, as tools/f2c.py has it, and abs needs no branch.
	sed -e 's,/\* Subroutine \*/ int,void,' \
		-e 's/^#define abs(x) .*/#define abs(x) _Generic((x), double: __builtin_fabs, float: __builtin_fabsf, default: __builtin_abs)(x)/' \
		"$source/f2c.h0" >f2c.h
	cp "$source/signal1.h0" signal1.h
	cp "$source/sysdep1.h0" sysdep1.h
	echo '#define IEEE_8087' >arith.h
	# Arithmetic, strings and formatted output. shim/numeric.c has the rest.
	wcc -O2 -w -I. -DIEEE_COMPLEX_DIVIDE -c "$source"/{[cdhilrz]_*,pow_{ci,dd,di,ii,ri,zi,zz},cabs,f77_aloc}.c \
		"$source"/{s_{cat,cmp,copy},close,dolio,endfile,err,fmt,fmtlib,iio,lread,lwrite,open,rdfmt,sfe,util,wref,wrtfmt,wsfe,wsle,ctype}.c
	llvm-ar-19 rcsD libf2c.a ./*.o
}
