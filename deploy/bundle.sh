#!/bin/sh
# Usage: bundle.sh PREFIX
# Copies into an installation every library that it needs but glibc, with their licences.
set -eu
program=$1/bin/cubisect
# Not beside the tracer: that directory is on the compilers' library path.
libraries=$1/lib/cubisect
licences=$1/share/doc/cubisect/licences
mkdir -p "$libraries" "$licences"

needed=$(env -u LD_LIBRARY_PATH ldd "$program")
for library in $(echo "$needed" | awk '$2 == "=>" { print $3 }'); do
  # dpkg may know the file below /lib or below /usr/lib.
  file=$(realpath "$library")
  owner=$(dpkg-query --search "*${file#/usr}")
  package=${owner%%: *}
  [ "${package%:*}" != libc6 ] || continue
  cp "$library" "$libraries/"
  cp "/usr/share/doc/${package%:*}/copyright" "$licences/${package%:*}.txt"
  dpkg-query --show --showformat "${library##*/} \${source:Package}=\${source:Version}\n" "$package"
done >"$licences/SOURCES"
cp -RL /usr/share/common-licenses "$licences/" # the copyright files refer to these

# The host's GIO modules are built for the host's GLib, and we need none. GIO_MODULE_DIR would say
# so too, but children would inherit it.
LC_ALL=C sed -i 's|/gio/modules|/gio/nowhere|g' "$libraries/libgio-2.0.so.0"

cat >"$licences/README" <<END
The libraries in lib/cubisect come from $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release).
SOURCES names the source package of each, as "apt-get source" takes it.
They are unchanged, but that libgio looks for its modules in gio/nowhere.
END

# Unlike RUNPATH, RPATH holds for the libraries' own libraries, and outranks LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # the loader expands it
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/cubisect' "$program"
