package api

import "time"

// MaxReleaseScripts is the most scripts that one release pins.
const MaxReleaseScripts = 10_000

// ReleaseSpec is the body that makes a release.
type ReleaseSpec struct {
	// Scripts gives a version for each script's name.
	Scripts map[string]int `json:"scripts"`
}

// Release is an immutable set of script versions, such as those of one version of a workbook.
type Release struct {
	Name string `json:"name"`
	ReleaseSpec
	CreatedAt time.Time `json:"created_at"`
}

// ReleaseList holds a tenant's releases, by name.
type ReleaseList struct {
	Releases []Release `json:"releases"`
}
