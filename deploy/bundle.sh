#!/bin/sh
# Usage: bundle.sh PREFIX [CONDA_ENV]
# Copies into an installation every library that it needs but glibc, with their licences. They are
# those of the conda environment that it was built with, or else Debian's.
set -eu
program=$1/bin/cubisect
worker=$1/libexec/cubisect/cubisect-worker
env=${2-}
# Not beside the tracer: that directory is on the compilers' library path.
libraries=$1/lib/cubisect
licences=$1/share/doc/cubisect/licences
mkdir -p "$libraries" "$licences"

# Each of these two copies a library's licence, and prints its package.
from_debian() {
  # dpkg may know the file below /lib or below /usr/lib.
  file=$(realpath "$1")
  owner=$(dpkg-query --search "*${file#/usr}")
  package=${owner%%: *}
  cp "/usr/share/doc/${package%:*}/copyright" "$licences/${package%:*}.txt"
  cp -RL /usr/share/common-licenses "$licences/" # the copyright files refer to these
  # shellcheck disable=SC2016 # dpkg-query expands it
  dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "$package"
}
from_conda() {
  record=$(grep -lF "\"lib/${1##*/}\"" "$env"/conda-meta/*.json | head -n 1)
  package=$(basename "$record" .json)
  unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
  mkdir -p "$licences/$package"
  cp "$unpacked/info/about.json" "$licences/$package/"
  [ ! -d "$unpacked/info/licenses" ] || cp -RL "$unpacked/info/licenses/." "$licences/$package/"
  echo "$package"
}

# Overwrites the start of a path in a library, with as many bytes.
make_unreachable() {
  filler=$(printf '%s' "$2" | tr -c / x | cut -c 11-)
  FROM=$2 TO=/dev/null/$filler perl -pi -e 's/\Q$ENV{FROM}\E/$ENV{TO}/g' "$1"
}

needed=$(LD_LIBRARY_PATH=${env:+$env/lib} ldd "$program")
for library in $(echo "$needed" | awk '$2 == "=>" { print $3 }'); do
  case ${library##*/} in
  libc.so.* | libm.so.* | libdl.so.* | librt.so.* | libpthread.so.* | libresolv.so.* | libutil.so.*) continue ;;
  esac
  copy=$libraries/${library##*/}
  cp "$library" "$copy"
  chmod u+w "$copy"
  if [ -n "$env" ]; then
    package=$(from_conda "$library")
    # It would look for modules and settings where it was installed, which others may later own.
    make_unreachable "$copy" "$env"
  else
    package=$(from_debian "$library")
  fi
  echo "${library##*/} $package"
done >"$licences/SOURCES"

# The host's GIO modules are built for the host's GLib, and we need none. GIO_MODULE_DIR would say
# so too, but children would inherit it.
LC_ALL=C sed -i 's|/gio/modules|/gio/nowhere|g' "$libraries/libgio-2.0.so.0"

origin=${env:+conda-forge}
cat >"$licences/README" <<END
The libraries in lib/cubisect come from ${origin:-$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release)}.
SOURCES names the package of each.
They are unchanged, but for the paths in which they look for modules and settings.
END

# Unlike RUNPATH, RPATH holds for the libraries' own libraries, and outranks LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # the loader expands it
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/cubisect' "$program"
[ -n "$env" ] || exit 0

# The worker loads NVRTC and the driver, which must find none of our libraries but its own few.
mkdir "${worker%/*}/lib"
for name in $(LD_LIBRARY_PATH=$libraries ldd "$worker" | awk '$2 == "=>" { print $1 }'); do
  [ ! -e "$libraries/$name" ] || cp "$libraries/$name" "${worker%/*}/lib/"
done
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/lib' "$worker"
for library in "${worker%/*}"/*.so; do
  patchelf --remove-rpath "$library"
done
