#!/bin/sh
# From a fresh machine to first-bad versions: builds cubisect, fetches a few toolkits and sweeps
# the corpus.
set -eu
cd "$(dirname "$0")/.."

deploy/install-packages.sh
cmake -S . -B build --log-level=WARNING
cmake --build build --parallel "$(nproc)" >/dev/null

if command -v micromamba >/dev/null || command -v mamba >/dev/null || command -v conda >/dev/null; then
  source=conda nvcc="12.6 12.9 13.0 13.1"
else
  source=pip nvcc="13.0 13.1 13.2" # no wheel holds an older nvcc
fi
# A version that cannot be had is reported, and the rest are still worth sweeping.
build/cubisect fetch nvrtc 12.1 12.2 12.4 12.9 13.0.48 13.1 --from "$source" || [ $? -eq 2 ]
build/cubisect fetch nvcc "$nvcc" --from "$source" || [ $? -eq 2 ]

build/cubisect sweep
echo
build/cubisect first-bad nvrtc-virtual-default-dtor
cat <<END

From $PWD:
  build/cubisect serve             shows the matrix at http://127.0.0.1:8350/
  build/cubisect sweep repro.cu    tries a repro of your own
END
