package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

func releaseCommand() *cobra.Command {
	return parentCommand("release", "Pin sets of script versions", releaseCreateCommand(), releaseListCommand())
}

func releaseCreateCommand() *cobra.Command {
	return remoteCommand(&cobra.Command{
		Use:     "create NAME SCRIPT[@VERSION]...",
		Short:   "Pin these versions under a name, for good",
		Long:    "Pin these versions under a name, for good. A script without a version is pinned\nat its latest.",
		Example: "  petri release create survey-7 clean@3 fit",
		Args:    arguments(2, 1+api.MaxReleaseScripts),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		versions := map[string]int{}
		for _, arg := range args[1:] {
			name, version, err := parseScript(arg)
			if err != nil {
				return err
			}
			if versions[name] != 0 {
				return fmt.Errorf("%s is named twice; a release has one version of a script", name)
			}
			script, err := petri.Script(cmd.Context(), name, version)
			if err != nil {
				return err
			}
			versions[name] = script.Version
		}
		release, err := petri.CreateRelease(cmd.Context(), args[0], versions)
		if err != nil {
			return err
		}
		return printReleases(cmd, []api.Release{release})
	})
}

func releaseListCommand() *cobra.Command {
	return remoteCommand(&cobra.Command{
		Use:   "list",
		Short: "List the releases",
		Args:  arguments(0, 0),
	}, func(cmd *cobra.Command, petri *client.Client, _ []string) error {
		releases, err := petri.Releases(cmd.Context())
		if err != nil {
			return err
		}
		return printReleases(cmd, releases)
	})
}

func printReleases(cmd *cobra.Command, releases []api.Release) error {
	return printRecords(cmd, releases, "NAME\tCREATED\tSCRIPTS", func(r api.Release) []any {
		scripts := slices.Sorted(maps.Keys(r.Scripts))
		for i, name := range scripts {
			scripts[i] = fmt.Sprintf("%s@%d", name, r.Scripts[name])
		}
		return []any{r.Name, r.CreatedAt, strings.Join(scripts, " ")}
	})
}
