#!/usr/bin/env bash
# Installs Debian packages: apt-install.sh PACKAGE...
set -euo pipefail

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
if [[ $EUID -ne 0 ]]; then
  apt=(sudo "${apt[@]}")
fi
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "$@"
