#!/bin/sh
# Installs what the build needs, and any packages named, on Debian or Ubuntu.
# It asks for root only if something is missing.
set -eu

set -- build-essential cmake pkg-config ca-certificates python3-pip libglib2.0-dev libjansson-dev \
  libsqlite3-dev libarchive-dev libcurl4-openssl-dev libssl-dev libelf-dev libmicrohttpd-dev \
  liblz4-dev libzstd-dev \
  libgit2-dev "$@"

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu; make sure you have the like of: $*" >&2
  exit 0
fi
missing=
for package in "$@"; do
  dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
echo "Installing:$missing"
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word a package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
