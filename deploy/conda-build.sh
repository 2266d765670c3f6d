#!/bin/sh
# Usage: conda-build.sh BUILD
# Builds cubisect in BUILD with conda-forge's compiler and libraries, which go in BUILD/env. It needs
# no root, and the result needs only glibc 2.28.
set -eu
source=$(dirname "$(realpath "$0")")/..
build=$(realpath -m "${1:?usage: $0 BUILD}")
env=$build/env

client=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "$0 needs micromamba, mamba or conda" >&2
  exit 2
}
case $(uname -m) in
x86_64) platform=linux-64 ;;
*) platform=linux-$(uname -m) ;;
esac
# Setting the machine's glibc makes the solver take only libraries that run on that one.
[ -e "$env/complete" ] || CONDA_OVERRIDE_GLIBC=2.28 "$client" create --yes --quiet --prefix "$env" \
  --override-channels --channel conda-forge "gcc_impl_$platform=13" "sysroot_$platform=2.28" \
  cmake ninja pkg-config patchelf glib jansson libsqlite libarchive openssl libcurl elfutils libgit2 \
  libmicrohttpd lz4-c zstd zlib expat >/dev/null
touch "$env/complete"

export PATH="$env/bin:$PATH" PKG_CONFIG_LIBDIR="$env/lib/pkgconfig"
cmake -S "$source" -B "$build" -G Ninja --log-level=WARNING -DCUBISECT_STATIC_WORKER=OFF \
  -DCMAKE_C_COMPILER="$env/bin/$(uname -m)-conda-linux-gnu-gcc" -DCMAKE_PREFIX_PATH="$env" >/dev/null
ninja --quiet -C "$build"
