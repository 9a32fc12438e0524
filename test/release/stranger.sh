# shellcheck shell=bash
# What the checks of a release share. It sets root, the checkout, and home, the
# directory of a user who has nothing but what a check puts there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
home=$(mktemp -d)
trap 'chmod -R u+w "$home"; rm -rf "$home"' EXIT
cp "$root/test/release/main-job.sh" "$home"

# as_stranger [NAME=VALUE...] COMMAND... runs in home. For root, it runs as the
# user nobody, in a network namespace that has only loopback.
as_stranger() (
	cd "$home" || exit
	if [[ $EUID -ne 0 ]]; then
		exec env -i HOME="$home" PATH="$PATH" "$@"
	fi
	chown -R nobody "$home"
	exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
		setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env -i HOME="$home" PATH="$(go env GOROOT)/bin:/usr/bin:/bin" "$@"
)
