package main

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
)

// component is an entry of a CycloneDX 1.5 bill of materials.
type component struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	PURL        string `json:"purl"`
	CPE         string `json:"cpe,omitempty"`
}

const embedded = "compiled to WebAssembly and embedded"

func debianComponent(name, version, release string) component {
	return component{
		Type: "library", Name: name, Version: version, Description: embedded,
		PURL: "pkg:deb/debian/" + name + "@" + url.QueryEscape(version) + "?arch=source&distro=debian-" + release,
	}
}

func goComponent(kind, path, version string) component {
	return component{Type: kind, Name: path, Version: version, PURL: "pkg:golang/" + path + "@" + url.QueryEscape(version)}
}

func billOfMaterials(info *debug.BuildInfo) ([]byte, error) {
	components, err := pinnedComponents()
	if err != nil {
		return nil, err
	}
	components = append(components, bundled()...)
	components = append(components, goComponent("library", "stdlib", info.GoVersion))
	for _, module := range info.Deps {
		components = append(components, goComponent("library", module.Path, module.Version))
	}
	return json.MarshalIndent(map[string]any{
		"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
		"metadata":   map[string]any{"component": goComponent("application", info.Main.Path, info.Main.Version)},
		"components": components,
	}, "", "  ")
}

var pinnedSource = regexp.MustCompile(`(?m)^\s*fetch_\w+ (\S+) (\S+) [0-9a-f]{64}$`)

// pinnedComponents reads the Debian source packages that the guests' recipes pin,
// so that the list cannot fall behind them.
func pinnedComponents() (components []component, err error) {
	err = filepath.WalkDir("runtimes", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".sh") {
			return err
		}
		recipe, err := os.ReadFile(path)
		for _, pin := range pinnedSource.FindAllStringSubmatch(string(recipe), -1) {
			components = append(components, debianComponent(pin[1], pin[2], "13"))
		}
		return err
	})
	return components, err
}
