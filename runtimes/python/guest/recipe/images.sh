# shellcheck shell=bash
# Links the three images, and packs the files that each adds to the one before.

IMAGES=$GUEST/../images

build_base_image() { link_image base; }
build_numpy_image() { link_image numpy "$OUT/numpy"; }
build_full_image() { link_image full "$OUT"/{numpy,pandas,scipy}; }

# link_image NAME MESON_BUILD...
link_image() {
	local name=$1 libraries=()
	shift
	rm -rf "$OUT/link/$name"
	mkdir -p "$OUT/link/$name" "$IMAGES"
	cd "$OUT/link/$name" || return
	python "$GUEST/tools/link.py" . "$OUT/lapack" "$@"
	local flags=(-O2 -DNDEBUG -Wall -Werror "-ffile-prefix-map=$GUEST=." "-ffile-prefix-map=$GUESTKIT=."
		-I"$GUEST/shim" -I"$GUESTKIT" -isystem "$OUT/cpython" -isystem "$SRC/python3.13/Include")
	wcc "${flags[@]}" -std=c23 -c glue.c "$GUEST"/shim/*.c
	wcxx "${flags[@]}" -c "$GUEST"/shim/*.cc
	[ "$name" != full ] || libraries=("$OUT"/scipy/scipy/special/libsf_error_state*.p/*.o)
	libraries+=("$OUT"/cpython/{libpython3.13.a,Modules/{_decimal/libmpdec/libmpdec,_hacl/libHacl_Hash_SHA2}.a}
		"$OUT"/{zlib/libz,expat/libexpat,lapack/liblapack,libf2c/libf2c}.a)
	# With the stack first, overflowing it traps and cannot overwrite data.
	wcc -mexec-model=reactor -o "../$name.wasm" ./*.o "${libraries[@]}" -ldl -lc++ -lc++abi -lc-printscan-long-double \
		-lwasi-emulated-{signal,getpid,process-clocks} \
		-Wl,-z,stack-size=4194304,--stack-first,--strip-all,--compress-relocations,--fatal-warnings,--error-limit=0,--Map=../"$name".map
	check_no_paths "../$name.wasm"
	chmod -x "../$name.wasm"
	pack_guest "../$name.wasm" "$IMAGES/$name.wasm.zst"
}

build_files() {
	mkdir -p "$IMAGES"
	local stage=(python "$GUEST/tools/files.py") files=$OUT/files
	"${stage[@]}" tree "$files/base/python" "$SRC"/python3.13/Lib/* "$OUT"/cpython/build/lib.*/_sysconfigdata*.py \
		"$SRC"/{six/six.py,python-dateutil/src/dateutil,python-tz/src/pytz}
	stage_time_zones "$files/base/usr/share/zoneinfo"
	"${stage[@]}" meson "$files/numpy/python" "$OUT/numpy"
	"${stage[@]}" meson "$files/full/python" "$OUT"/{pandas,scipy}
	install -D "$SRC/scipy/scipy/stats/_sobol_direction_numbers.npz" -t "$files/full/python/scipy/stats"
	local name
	for name in base numpy full; do
		tar --create --file "$files/$name.tar" --directory "$files/$name" --format=gnu --sort=name \
			--mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a=r --hard-dereference .
		check_no_paths "$files/$name.tar"
		cmp --quiet "$files/$name.tar" <(zstd --quiet --decompress --stdout "$IMAGES/$name.tar.zst") ||
			pack_guest "$files/$name.tar" "$IMAGES/$name.tar.zst"
	done
}

stage_time_zones() {
	[ -d "$1" ] && return
	make -s -C "$SRC/tzdata" PACKRATDATA=backzone PACKRATLIST=zone.tab VERSION_DEPS= tzdata.zi
	# pytz and dateutil read only the "fat" part of a zone file.
	PATH=$PATH:/usr/sbin zic -b fat -d "$1" "$SRC/tzdata/tzdata.zi"
	cp "$SRC"/tzdata/{tzdata.zi,zone.tab,zone1970.tab,iso3166.tab} "$1"
}

check_no_paths() {
	if grep --quiet --fixed-strings -e "$BUILD_DIR" -e "$GUESTKIT" -e "$GUEST" "$1"; then
		echo "$1 holds a path of this machine" >&2
		return 1
	fi
}

# Debian's copyright files also cover the code that each package bundles.
build_licences() {
	local name
	mkdir -p "$GUEST/../licences"
	for name in python3.13 zlib expat tzdata python-dateutil python-tz six libf2c2 lapack numpy pandas scipy wasi-libc; do
		cp "$SRC/$name/debian/copyright" "$GUEST/../licences/$name.txt"
	done
	cp /usr/share/doc/libc++-19-dev-wasm32/copyright "$GUEST/../licences/llvm.txt"
}
