# shellcheck shell=bash
# The toolchain that builds every guest. Source it from a recipe, on Debian.
#
# It sets BUILD_DIR (from PETRI_BUILD_DIR, by default build/ in the checkout),
# GUESTKIT and SYSROOT, and defines fetch_source, ensure_toolchain and pack_guest.
# After ensure_toolchain, wcc and wcxx compile for wasm32-wasi.

set -euo pipefail

GUESTKIT=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
BUILD_DIR=${PETRI_BUILD_DIR:-$GUESTKIT/../../build}
mkdir -p "$BUILD_DIR"/{bin,downloads,src}
BUILD_DIR=$(cd "$BUILD_DIR" && pwd)
SYSROOT=$BUILD_DIR/sysroot
export PATH=$BUILD_DIR/bin:$PATH
export SOURCE_DATE_EPOCH=0 LC_ALL=C.UTF-8 TZ=UTC

readonly WASM_FEATURES="-mbulk-memory -mnontrapping-fptoint"

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
	dpkg -s "$@" >/dev/null 2>&1 && return
	local as_root=()
	[ "$(id -u)" = 0 ] || as_root=(sudo)
	"${as_root[@]}" apt-get update
	"${as_root[@]}" apt-get install -y --no-install-recommends "$@"
}

# A private apt configuration reads source packages from the mirror that the
# machine already uses, and leaves the machine's own lists alone.
ensure_source_lists() {
	local apt=$BUILD_DIR/apt mirror suite
	[ -f "$apt/ready" ] && return
	mkdir -p "$apt"/{lists/partial,cache}
	[ -n "$(apt-get indextargets)" ] || apt-get update
	# shellcheck disable=SC2016 # apt expands this
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	for suite in trixie bookworm; do
		echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >"$apt/sources.list"
	cat >"$apt/apt.conf" <<-EOF
		Dir::Etc::SourceList "$apt/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State::Lists "$apt/lists";
		Dir::Cache "$apt/cache";
	EOF
	apt-get -c "$apt/apt.conf" update
	touch "$apt/ready"
}

# fetch_source NAME VERSION SHA256: unpacks a Debian source package, with
# Debian's patches applied, into $BUILD_DIR/src/NAME unless that exists. SHA256
# is the hash of the .dsc file, which holds the hashes of the rest.
fetch_source() {
	local name=$1 version=$2 sha256=$3
	local dsc=$BUILD_DIR/downloads/${name}_${version#*:}.dsc tree=$BUILD_DIR/src/$name
	[ -d "$tree" ] && return
	if [ ! -f "$dsc" ]; then
		ensure_source_lists
		(cd "$BUILD_DIR/downloads" && apt-get -c "$BUILD_DIR/apt/apt.conf" source --download-only --only-source "$name=$version")
	fi
	if ! echo "$sha256  $dsc" | sha256sum --check --quiet; then
		echo "$name $version has the hash $(sha256sum <"$dsc" | cut -c-64), not the pinned one" >&2
		return 1
	fi
	rm -rf "$tree.partial"
	dpkg-source --no-copy --extract "$dsc" "$tree.partial"
	mv "$tree.partial" "$tree"
}

ensure_toolchain() {
	install_packages clang-19 lld-19 llvm-19 libclang-rt-19-dev-wasm32 libc++-19-dev-wasm32 \
		libc++abi-19-dev-wasm32 dpkg-dev make patch zstd
	[ -x "$BUILD_DIR/bin/wcxx" ] && return
	build_libc
	local flags="--target=wasm32-wasi --sysroot=$SYSROOT -nostdlibinc $WASM_FEATURES -ffile-prefix-map=$BUILD_DIR=."
	flags+=" -D_WASI_EMULATED_SIGNAL=1 -D_WASI_EMULATED_PROCESS_CLOCKS=1 -D_WASI_EMULATED_GETPID=1"
	flags+=" -Wno-unused-command-line-argument"
	write_wrapper wcc "clang-19 $flags -isystem $SYSROOT/include/wasm32-wasi"
	write_wrapper wcxx "clang++-19 $flags -nostdinc++ -isystem /usr/lib/llvm-19/include/wasm32-wasi/c++/v1 -idirafter $SYSROOT/include/wasm32-wasi"
}

# Debian 12's own wasi-libc is too old for CPython 3.13.
build_libc() {
	fetch_source wasi-libc 0.0~git20241209.574b88d-2 955b6e3096ceaacbfda889df7005a139b2793c701955d067d86ac4792b0a0551
	make -s -j"$(nproc)" -C "$BUILD_DIR/src/wasi-libc" CC=clang-19 AR=llvm-ar-19 NM=llvm-nm-19 SYSROOT="$SYSROOT" \
		TARGET_TRIPLE=wasm32-wasi EXTRA_CFLAGS="-O2 -DNDEBUG $WASM_FEATURES -ffile-prefix-map=$BUILD_DIR=." \
		--assume-old=check-symbols finish # that check expects the default features
	cp /usr/lib/llvm-19/lib/wasm32-wasi/libc++{,abi}.a "$SYSROOT/lib/wasm32-wasi/"
}

write_wrapper() {
	printf '#!/bin/sh\nexec %s "$@"\n' "$2" >"$BUILD_DIR/bin/$1"
	chmod +x "$BUILD_DIR/bin/$1"
}

# pack_guest FILE PACKED: compresses a built file for embedding.
pack_guest() {
	zstd --quiet --force -19 "$1" -o "$2"
}
