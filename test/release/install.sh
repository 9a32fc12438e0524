#!/usr/bin/env bash
# Tags HEAD in a private clone, and gets that version both as an archive and with
# `go install`. Each binary must name the version and do the main job.
set -euo pipefail

. "$(dirname "$0")/stranger.sh"

module=github.com/petri-run/petri
version=v0.999.0
platform=$(go env GOOS)/$(go env GOARCH)

git clone --quiet --no-hardlinks --no-tags "$root" "$home/clone"
git -C "$home/clone" tag $version
make -C "$home/clone" --silent dist PLATFORMS="$platform"
tar -xzf "$home"/clone/dist/*.tar.gz -C "$home" --strip-components 1
cp "$root"/test/workloads/scripts/sum.{json,js,ts} "$home"

# Petri comes from the clone, and its dependencies from this user's module cache.
(cd "$home/clone" && go mod download && GOPROXY=file://$(go env GOMODCACHE)/cache/download GOMODCACHE=$home/mirror go mod download)
as_stranger git config --global "url.file://$home/clone.insteadOf" https://$module
as_stranger GOPRIVATE=${module%/*} GOPROXY="file://$home/mirror/cache/download" GOSUMDB=off go install $module/cmd/petri@$version
chmod -R u+w "$home/go/pkg"
rm -rf "$home/clone" "$home/go/pkg"

for petri in ./petri go/bin/petri; do
	as_stranger $petri version | grep "^petri $version go.* $platform$"
	as_stranger ./main-job.sh $petri
done
