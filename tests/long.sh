#!/bin/sh
# The long forms: `tests` runs the slow tests and the fault tests at length, and `fuzz` gives each of five parsers
# ten minutes. With no argument, both.
set -eu
cd "$(dirname "$0")/.."

[ "${1-}" = fuzz ] || CUBISECT_LONG=1 tests/run.sh -m long
[ "${1-}" = fuzz ] || build-tests/tests/test-nights 1000
[ "${1-}" = fuzz ] || build-tests/tests/test-slowdown 300
[ "${1-}" != tests ] || exit 0

deploy/install-packages.sh clang-14 libclang-rt-14-dev
build='build-tests/fuzzing'
cmake -S . -B $build --log-level=WARNING -DCUBISECT_TESTS=ON -DCMAKE_C_COMPILER=clang-14 \
  -DCMAKE_BUILD_TYPE=RelWithDebInfo \
  -DCMAKE_C_FLAGS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
cmake --build $build --target fuzz --parallel "$(nproc)" >/dev/null
# Put what a target finds in its directory of tests/fuzz/data, where the quick tests replay it.
# shellcheck disable=SC2016
find tests/fuzz/data -mindepth 1 -type d -printf '%f\n' | xargs -n 1 -P "$(nproc)" sh -c '
  mkdir -p "$0/$1/corpus"
  FUZZ_TARGET=$1 FUZZ_DIR=$0/$1 G_SLICE=always-malloc "$0/tests/fuzz" -max_total_time=600 \
    -timeout=10 -artifact_prefix="$0/$1/" "$0/$1/corpus" "tests/fuzz/data/$1" 2>"$0/$1/log"
  status=$?
  echo "$1: $(tail -n 1 "$0/$1/log")"
  exit $status' "$PWD/$build"
