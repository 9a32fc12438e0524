package main

// bundled is guest code that no pinned source package accounts for. The
// toolchain and the build tools bring some. CPython's tree has the rest, and
// Debian files their vulnerabilities under other names than CPython's.
func bundled() []component {
	return []component{
		debianComponent("llvm-toolchain-19", "1:19.1.7-3~deb12u1", "12"), // libc++ and compiler-rt
		upstreamComponent("bytereef", "mpdecimal", "2.5.1"),
		upstreamComponent("hacl-star", "hacl-star", "bb3d0dc8d9d15a5cd51094d5b69e70aa09005ff0"),
		upstreamComponent("pybind", "pybind11", "2.13.6"),
	}
}

// upstreamComponent has a CPE, by which scanners know code that is no package.
func upstreamComponent(vendor, name, version string) component {
	return component{
		Type: "library", Name: name, Version: version, Description: embedded,
		PURL: "pkg:generic/" + name + "@" + version, CPE: "cpe:2.3:a:" + vendor + ":" + name + ":" + version + ":*:*:*:*:*:*:*",
	}
}
