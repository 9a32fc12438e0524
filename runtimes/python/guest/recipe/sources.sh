# shellcheck shell=bash
# Everything that the images are made from, pinned.

build_sources() {
	ensure_toolchain
	install_packages f2c
	ensure_native_python
	fetch_sources
}

fetch_sources() {
	fetch_patched python3.13 3.13.5-2+deb13u5 4be84e20fb902354fa86955e2fbea6e8bdbd158f54833423488308a9b3532662
	fetch_patched zlib 1:1.3.dfsg+really1.3.1-1+deb13u1 7954224611bd043d62c094abf81cefcf9d97276479fc495767fcbc92cc6552f2
	fetch_patched expat 2.9.0-1~deb13u1 09fe168e2186a2672e077d9fda02287b51fa08f73914fcc425b3307b503df8ff
	fetch_patched tzdata 2026f-0+deb13u1 5b054ca653d94f5c26e8485f002915cff2e542bd5be473b224708ae301c2f9df
	fetch_patched python-dateutil 2.9.0-4 b7f4c4f1a25fb5a0ed807f6a416b65df014ddd5c817337c7fe5a3ba32f9ed743
	fetch_patched python-tz 2025.2-3 9a74430d32ddea9b8f8612dc70cd112254391417207a3507e86b275756aed25d
	fetch_patched six 1.17.0-1 a250771eee8723fe939b046f0bfea5415b82272d98f76731c66d38ff16dca52b
	fetch_patched libf2c2 20240504-1 a4f93f6aaf150f1c8d063b31f30c978064287c561f9569462cbb89744d5a1269
	fetch_patched lapack 3.12.1-6 e6c7e3c2413c844ec2953199d4a0828bc42503ee93f6084fb5a207756f4cd2fc
	fetch_patched numpy 1:2.2.4+ds-1 e3b8dae928979f9e839bdea94aa0f102614e3fcfb5bd584b5f7238b54b721f64
	fetch_patched pandas 2.2.3+dfsg-9 679478e48fa73292b774f8718bc0f0875602965cabefe17a5128d02fc178f52a
	fetch_patched scipy 1.15.3-1 06008ab26e533a48a800e2f5632272b5ecc915f80de04cd4aafe26332be4ab10
}

# fetch_patched NAME VERSION SHA256: fetch_source, and then patches/NAME/*.patch.
# After changing a patch, delete the source tree.
fetch_patched() {
	fetch_source "$@"
	local patch applied=$SRC/$1/.applied
	mkdir -p "$applied"
	for patch in "$GUEST/patches/$1"/*.patch; do
		if [ -f "$patch" ] && [ ! -f "$applied/${patch##*/}" ]; then
			patch --directory="$SRC/$1" --strip=1 --fuzz=0 --input="$patch"
			touch "$applied/${patch##*/}"
		fi
	done
}

# Cross-building needs a native Python of the same version, with Cython and the
# code generators that numpy ships. Debian 12 has neither, and conda-forge has.
ensure_native_python() {
	[ -x "$TOOLS/bin/cython" ] && return
	micromamba create --quiet --yes --prefix "$TOOLS" --channel conda-forge \
		python=3.13.5=hec9711d_102_cp313 cython=3.0.12=py313h5dec8f5_0 numpy=2.2.4=py313h17eae1a_0 \
		pybind11=2.13.6=pyhc790b64_3 versioneer=0.29=pyhd8ed1ab_0 ninja=1.13.2=h171cf75_1 pkg-config=0.29.2=h1114479_1013
}
