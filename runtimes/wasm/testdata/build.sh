#!/usr/bin/env bash
# Builds probe.wasm, which is committed so that the tests need no C compiler.

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=runtimes/guestkit/toolchain.sh
. "$here/../../guestkit/toolchain.sh"

ensure_toolchain
wcc -O2 -msimd128 -s "$here/probe.c" -o "$here/probe.wasm"
chmod -x "$here/probe.wasm"
