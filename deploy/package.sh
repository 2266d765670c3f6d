#!/bin/sh
# Usage: package.sh deb|tarball|wheel DIR [BUILD]
# Makes a package in DIR, from the finished BUILD or else from a release build of its own. That is
# conda-forge's for a tarball or a wheel, so that they need only glibc 2.28.
set -eu
deploy=$(dirname "$(realpath "$0")")

case $#:${1-} in
[23]:deb) "$deploy/install-packages.sh" dpkg-dev file ;;
3:tarball | 3:wheel) [ -d "$3/env" ] || "$deploy/install-packages.sh" patchelf ;;
2:tarball | 2:wheel) ;;
*)
  echo "usage: $0 deb|tarball|wheel DIR [BUILD]" >&2
  exit 2
  ;;
esac

if [ $# -eq 3 ]; then
  build=$(realpath "$3")
elif [ "$1" = deb ]; then
  build=$(realpath -m "$deploy/../build-package")
  cmake -S "$deploy/.." -B "$build" --log-level=WARNING
  cmake --build "$build" --parallel "$(nproc)" >/dev/null
else
  build=$(realpath -m "$deploy/../build-portable")
  "$deploy/conda-build.sh" "$build"
fi
env='' platform=linux
if [ -d "$build/env" ]; then
  env=$build/env platform=manylinux_2_28 PATH=$build/env/bin:$PATH
fi
mkdir -p "$2"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

name=$("$build/cubisect" --version | tr ' ' -)-linux-$(uname -m)
if [ "$1" != deb ]; then
  cmake --install "$build" --strip --prefix "$work/$name" >/dev/null
  "$deploy/bundle.sh" "$work/$name" "$env"
fi
case $1 in
deb)
  cpack --config "$build/CPackConfig.cmake" -B "$work" >/dev/null
  package=$(basename "$work"/*.deb)
  ;;
tarball)
  package=$name.tar.gz
  tar -czf "$work/$package" --owner=0 --group=0 --sort=name -C "$work" "$name"
  ;;
wheel) package=$("$deploy/wheel.sh" "$work/$name" "${platform}_$(uname -m)" "$work") ;;
esac
mv "$work/$package" "$2/"
echo "$2/$package"
