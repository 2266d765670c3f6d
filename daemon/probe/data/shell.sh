#!/bin/sh
# probe.title: Say here what goes wrong
# probe.link:
# probe.uses: toolkit
# Exit 0 to pass, 125 to skip this version, and 1 to fail.
set -eu

echo "toolkit $CUBISECT_TOOLKIT_VERSION"
nvcc --version
