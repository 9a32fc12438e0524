package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

func TestTheNoticesCoverGuestsAndNestedLicences(t *testing.T) {
	t.Chdir("../..")
	text, err := notices("go1", nil)
	require.NoError(t, err)
	pinned, err := pinnedComponents()
	require.NoError(t, err)
	var names []string
	for _, guest := range pinned {
		names = append(names, guest.Name)
	}
	require.Subset(t, names, []string{"quickjs", "wasi-libc", "python3.13", "numpy", "pandas", "scipy", "zlib"})
	for _, name := range append(names, "llvm", "pybind11", "hacl-star") {
		require.True(t, bytes.Contains(text, []byte("\n"+name+", "+embedded+"\n")), name)
	}
	for _, title := range []string{`go1, LICENSE`, `wazero \S+, NOTICE`, `compress \S+, s2/LICENSE`, `gonum \S+, THIRD_PARTY_LICENSES/Cephes`} {
		require.True(t, regexp.MustCompile(title).Match(text), title)
	}
}

func TestBundledVersionsAreThoseThatWereBuilt(t *testing.T) {
	t.Chdir("../..")
	packed, err := os.ReadFile("runtimes/python/images/base.wasm.zst")
	require.NoError(t, err)
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	image, err := decoder.DecodeAll(packed, nil)
	require.NoError(t, err)
	recipe, err := os.ReadFile("runtimes/python/guest/recipe/sources.sh")
	require.NoError(t, err)

	versions := map[string]string{}
	for _, c := range bundled() {
		versions[c.Name] = c.Version
	}
	require.True(t, bytes.Contains(image, []byte("\x00"+versions["mpdecimal"]+"\x00")))
	require.Contains(t, string(recipe), "pybind11="+versions["pybind11"]+"=")
}

func TestTheManualsLinksWorkInAnArchive(t *testing.T) {
	t.Chdir("../..")
	dir := t.TempDir()
	require.NoError(t, copyManual(dir))
	links, checked := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`), 0
	require.NoError(t, filepath.Walk(dir, func(path string, _ os.FileInfo, err error) error {
		if err != nil || !strings.HasSuffix(path, ".md") {
			return err
		}
		page, err := os.ReadFile(path)
		for _, link := range links.FindAllSubmatch(page, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), string(link[1])))
			require.NoError(t, err, "a link in %s", path)
			checked++
		}
		return err
	}))
	require.NotZero(t, checked)
}
