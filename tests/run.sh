#!/bin/sh
# Installs what the tests need, builds under ASan and UBSan, and runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

# Ubuntu has Chromium only as a snap; without a browser, the page tests skip.
browser=
if grep -qx 'ID=debian' /etc/os-release; then browser=chromium; fi
deploy/install-packages.sh git cvise slurm-wlm munge python3-pytest python3-pytest-xdist $browser

cmake -S . -B build-tests --log-level=WARNING -DCMAKE_BUILD_TYPE=RelWithDebInfo \
  -DCUBISECT_TESTS=ON -DCUBISECT_SANITIZE=ON -DCUBISECT_WERROR=ON
cmake --build build-tests --parallel "$(nproc)" >/dev/null
CUBISECT_BUILD=$PWD/build-tests exec /usr/bin/python3 -m pytest --numprocesses "$(nproc)" --dist loadgroup "$@"
