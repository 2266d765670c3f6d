#!/bin/sh
# A cubisect pack. On a machine with a GPU: sh THIS_FILE [RESULTS_FILE]
set -eu
dir=$(mktemp -d "${TMPDIR:-/tmp}/cubisect.XXXXXX")
trap 'rm -rf "$dir"' EXIT
start=$(sed -n '/^# The archive follows/{=;q;}' "$0")
if ! tail -n +"$((start + 1))" "$0" | tar -xzf - -C "$dir"; then
  echo "cubisect: $0 is damaged, or $dir is full; copy the pack again" >&2
  exit 2
fi
"$dir/cubisect-worker" pack "$dir" "${1:-$0.results}" &
worker=$!
trap 'kill "$worker" || :; wait; exit 130' INT TERM HUP
wait "$worker"
exit
# The archive follows.
