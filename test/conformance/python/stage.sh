#!/bin/bash
# Gathers pytest and the test suites of the packages that the images were built
# from, and prints the directory that holds them.
# shellcheck source-path=SCRIPTDIR

HERE=$(cd "$(dirname "$0")" && pwd)
GUEST=$HERE/../../../runtimes/python/guest
. "$HERE/../../../runtimes/guestkit/toolchain.sh"
. "$HERE/../../../runtimes/python/guest/recipe/sources.sh"

SRC=$BUILD_DIR/src
STAGE=$BUILD_DIR/python-conformance

stage() {
	install_packages dpkg-dev patch
	fetch_sources
	fetch_source pytest 8.3.5-2 0260fa1ce8e570c25c5b4703a3a7c53e4bdc889c43374eb62fa243285b54ef2d
	fetch_source python-pluggy 1.5.0-1 8b0bcd2bf5f06eccad9f4f013dc5f9aaa2b62a419b8f83a41c28c50a86671c18
	fetch_source python-iniconfig 1.1.1-2 8169d7b68b31748fdbc1dcebf6a627dd4e6ce594a102ba872c6f9be33e8e2a97
	fetch_source python-packaging 25.0-1 5653df16fc64e58ff8657e37e36f280929b741ed0cc715231834c605f4568a74

	mkdir -p "$STAGE"
	cp -ru "$SRC"/pytest/src/{pytest,_pytest,py.py} "$SRC"/python-{pluggy/src/pluggy,iniconfig/src/iniconfig,packaging/src/packaging} \
		"$SRC/python3.13/Lib/test" "$HERE"/*.py "$STAGE"
	echo 'version = "1.5.0"' >"$STAGE/pluggy/_version.py"
	local package
	for package in numpy pandas scipy; do
		(cd "$SRC/$package" && find "$package" \( -name tests -o -name conftest.py \) -prune -exec cp -ru --parents {} "$STAGE" \;)
	done
}

stage >&2
echo "$STAGE"
