#!/usr/bin/env bash
# Builds ../quickjs.wasm.zst from Debian's QuickJS and the shim in this directory.

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=runtimes/guestkit/toolchain.sh
. "$here/../../guestkit/toolchain.sh"

ensure_toolchain
fetch_source quickjs 2025.04.26-1 9dc1d44c9d68023ba42778f2263b25409e0037aefa32cd72a56420d2ed4fdc06

tree=$BUILD_DIR/quickjs
rm -rf "$tree"
cp -r "$BUILD_DIR/src/quickjs" "$tree"
cd "$tree" || exit
for patch in "$here"/patches/*.patch; do
	patch --quiet --strip=1 --fuzz=0 <"$patch"
done

# The stack comes first, so that overflowing it traps. It ends just past a 2 MiB
# boundary, so that finding an item's dirty pages usually walks one page table.
stack_bytes=$((2048 * 1024 + 128 * 1024))

# EMSCRIPTEN turns off threads and computed gotos.
wcc -O2 -DNDEBUG -fwrapv -Wall -Werror -Wno-unused-function -Wno-unused-but-set-variable -Wno-unused-variable \
	-Wno-implicit-const-int-float-conversion -ffile-prefix-map="$here"=. \
	-D_GNU_SOURCE -DEMSCRIPTEN -DCONFIG_STACK_CHECK -DCONFIG_VERSION='"2025-04-26"' -DSTACK_BYTES=$stack_bytes \
	-I. -I"$here" -I"$here/include" -I"$GUESTKIT" -include "$here/bytes.h" \
	-mexec-model=reactor -Wl,--stack-first,-z,stack-size=$stack_bytes,--strip-debug \
	"$here/shim.c" cutils.c dtoa.c libregexp.c libunicode.c -o quickjs.named.wasm
llvm-strip-19 quickjs.named.wasm -o quickjs.wasm

pack_guest quickjs.wasm "$here/../quickjs.wasm.zst"
cp LICENSE "$here/../licences/quickjs.txt"
