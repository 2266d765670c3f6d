#!/bin/sh
# Usage: package.sh deb|tarball DIR [BUILD]
# Makes a package in DIR, on Debian or Ubuntu: from the finished BUILD, or else from a release build
# in build-package.
set -eu
deploy=$(dirname "$(realpath "$0")")

case $#:${1-} in
[23]:deb) tools="dpkg-dev file" ;;
[23]:tarball) tools=patchelf ;;
*)
  echo "usage: $0 deb|tarball DIR [BUILD]" >&2
  exit 2
  ;;
esac
# shellcheck disable=SC2086 # one word a package
"$deploy/install-packages.sh" $tools

build=${3:-$deploy/../build-package}
if [ $# -eq 2 ]; then
  cmake -S "$deploy/.." -B "$build" --log-level=WARNING
  cmake --build "$build" --parallel "$(nproc)" >/dev/null
fi
mkdir -p "$2"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

if [ "$1" = deb ]; then
  cpack --config "$(realpath "$build")/CPackConfig.cmake" -B "$work" >/dev/null
  package=$(basename "$work"/*.deb)
else
  name=$("$build/cubisect" --version | tr ' ' -)-linux-$(uname -m)
  package=$name.tar.gz
  cmake --install "$build" --strip --prefix "$work/$name" >/dev/null
  "$deploy/bundle.sh" "$work/$name"
  tar -czf "$work/$package" --owner=0 --group=0 --sort=name -C "$work" "$name"
fi
mv "$work/$package" "$2/"
echo "$2/$package"
