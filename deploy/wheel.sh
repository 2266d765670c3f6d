#!/bin/sh
# Usage: wheel.sh PREFIX PLATFORM DIR
# Puts an installation that bundle.sh has completed into a wheel in DIR, and prints its name. pip
# installs the files below the environment's own prefix.
set -eu
version=$("$1/bin/cubisect" --version | cut -d ' ' -f 2)
name=cubisect-$version
wheel=$name-py3-none-$2.whl
out=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/$name.data" "$work/$name.dist-info"
cp -RL "$1" "$work/$name.data/data"
cd "$work"
mv "$name.data/data/bin" "$name.data/scripts"
printf 'Metadata-Version: 2.1\nName: cubisect\nVersion: %s\nSummary: %s\n' "$version" \
  'Finds the CUDA version that broke a build, a test or a repro' >"$name.dist-info/METADATA"
printf 'Wheel-Version: 1.0\nGenerator: cubisect\nRoot-Is-Purelib: false\nTag: py3-none-%s\n' "$2" \
  >"$name.dist-info/WHEEL"

find "$name".* -type f | sort | while read -r file; do
  digest=$(sha256sum "$file" | cut -c 1-64 | tr a-f A-F | basenc --base16 -d | basenc --base64url)
  echo "\"$file\",sha256=${digest%=},$(stat -c %s "$file")"
done >RECORD
echo "$name.dist-info/RECORD,," >>RECORD
mv RECORD "$name.dist-info/"
# Some licences are dated 1970, which a zip file cannot hold.
find . -exec touch {} +
python3 -m zipfile -c "$out/$wheel" "$name.data" "$name.dist-info"
echo "$wheel"
