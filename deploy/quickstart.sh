#!/bin/sh
# From a fresh machine to first-bad versions: builds cubisect, fetches a few toolkits, and sweeps the
# probes that are quick and need no GPU.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null; }
source=pip
if has micromamba || has mamba || has conda; then source=conda; fi
may_install=
if has apt-get && { [ "$(id -u)" -eq 0 ] || sudo -n true 2>/dev/null; }; then may_install=yes; fi

if [ -d build/env ] || { [ $source = conda ] && [ -z "$may_install" ] && [ ! -d build ]; }; then
  echo "Building with conda's compiler and libraries, which needs no root."
  deploy/conda-build.sh build
else
  deploy/install-packages.sh
  cmake -S . -B build --log-level=WARNING
  cmake --build build --parallel "$(nproc)" >/dev/null
fi

# A version that cannot be had is reported, and the rest are still worth sweeping.
build/cubisect fetch nvrtc 12.1 12.2 12.9 13.0.48 13.1 --from $source || [ $? -eq 2 ]
build/cubisect sweep --tag quick
echo
build/cubisect compare 12.9 13.0 || [ $? -ne 2 ]
cat <<END

From $PWD:
  build/cubisect known 12.8        lists the published bugs of a version
  build/cubisect serve             shows the matrix at http://127.0.0.1:8350/
  build/cubisect sweep repro.cu    tries a repro of your own
END
