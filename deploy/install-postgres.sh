#!/usr/bin/env bash
# Installs a Postgres server unless the machine has one.
set -euo pipefail

for initdb in "$(command -v initdb || true)" /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
  {/opt/homebrew,/usr/local}/opt/postgresql*/bin/initdb /Applications/Postgres.app/Contents/Versions/*/bin/initdb; do
  if [[ -x $initdb ]]; then
    exit 0
  fi
done

echo "Installing Postgres" >&2
if command -v apt-get >/dev/null; then
  "$(dirname "$0")/apt-install.sh" postgresql
elif command -v dnf >/dev/null; then
  sudo dnf install -y postgresql-server
elif command -v brew >/dev/null; then
  brew install postgresql@17
else
  echo "Install Postgres 14 or later with your package manager, and try again." >&2
  exit 1
fi
