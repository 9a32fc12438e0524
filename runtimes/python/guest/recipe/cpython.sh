# shellcheck shell=bash
# CPython as a static library, with every module that WASI can have built in.

build_cpython() {
	build_zlib
	build_expat
	mkdir -p "$OUT/cpython"
	cd "$OUT/cpython" || return
	[ -f Modules/Setup.local ] || configure_cpython
	make -s -j"$JOBS" libpython3.13.a pybuilddir.txt \
		Modules/_decimal/libmpdec/libmpdec.a Modules/_hacl/libHacl_Hash_SHA2.a
}

configure_cpython() {
	# A relative path, because configure's is compiled in.
	CONFIG_SITE=$SRC/python3.13/Tools/wasm/config.site-wasm32-wasi ../../src/python3.13/configure --quiet \
		CC=wcc CXX=wcxx AR=llvm-ar-19 RANLIB=llvm-ranlib-19 PKG_CONFIG=false OPT="-DNDEBUG -O2" \
		--host=wasm32-wasi --build=x86_64-pc-linux-gnu --with-build-python=python3.13 --prefix=/python \
		--with-tzpath=/usr/share/zoneinfo --disable-test-modules --without-ensurepip --with-pymalloc \
		--with-system-expat LIBEXPAT_CFLAGS=-I../expat
	echo "zlib zlibmodule.c -I../zlib" >Modules/Setup.local
	make -s Makefile
}

build_zlib() {
	[ -f "$OUT/zlib/libz.a" ] && return
	mkdir -p "$OUT/zlib"
	cd "$OUT/zlib" || return
	cp "$SRC"/zlib/{zlib,zconf}.h .
	wcc -O2 -w -c "$SRC"/zlib/{adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,uncompr,zutil}.c
	llvm-ar-19 rcsD libz.a ./*.o
}

# CPython bundles a copy, which Debian does not use and so does not patch.
build_expat() {
	[ -f "$OUT/expat/libexpat.a" ] && return
	mkdir -p "$OUT/expat"
	cd "$OUT/expat" || return
	cp "$SRC"/expat/expat/lib/{expat,expat_external}.h .
	printf '#define %s\n' "BYTEORDER 1234" "HAVE_GETENTROPY 1" "XML_CONTEXT_BYTES 1024" XML_{DTD,GE,NS}" 1" >expat_config.h
	wcc -O2 -DNDEBUG -I. -c "$SRC"/expat/expat/lib/{random_getentropy,xcs,xmlparse,xmlrole,xmltok}.c
	llvm-ar-19 rcsD libexpat.a ./*.o
}
