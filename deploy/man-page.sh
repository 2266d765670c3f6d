#!/bin/sh
# Usage: man-page.sh CUBISECT OUT
# Writes the man page. Commands and options come from the program's help, so they cannot go stale.
set -eu
program=$1

# A command's --help, as roff.
describe() {
  help=$("$program" "$1" --help)
  printf '%s\n' "$help" | sed -E '
    /^$|^Usage:|Options:$|--help /d
    s/\\/\\e/g
    s/-/\\-/g
    s/^Example:$/.PP\nExample:/
    s/^  cubisect ([^ ]+) \[OPTION[^]]*\] ?(.*)/.SS "\1 \2"/
    s/^  (\\-([^ ]| [^ ])*)  +/.TP\n.B \1\n\\\&/'
}

version=$("$program" --version)
overview=$("$program" --help)
{
  cat <<END
.TH CUBISECT 1 "" "$version" "User Commands"
END
  cat <<'END'
.SH NAME
cubisect \- find the CUDA version that broke a repro, and the one that fixed it
.SH SYNOPSIS
.B cubisect
.I COMMAND
.RI [ OPTION ...]
.RI [ ARGUMENT ...]
.SH DESCRIPTION
A
.I probe
is a small repro, named by its path or by its name in the probes directory.
An
.I axis
is an ordered list of versions: toolkits, drivers, nightly builds or commits.
cubisect tries probes along axes, stores each trial, and derives its verdicts from the trials.
.PP
Probes are code, and run with your rights.
.SH COMMANDS
END
  for command in $(printf '%s\n' "$overview" | sed -nE 's/^  ([a-z][a-z-]*) .*/\1/p'); do
    describe "$command"
  done
  cat <<'END'
.SH EXIT STATUS
0 for an answer, 1 for a new failure, 2 for an error, and 3 for an inconclusive verdict.
.SH ENVIRONMENT
.TP
.B CUBISECT_HOME
Holds the trials, the fetched versions, the cache and
.IR cubisect.ini .
Without it, they are below
.I cubisect
in the XDG data, cache and configuration directories.
.TP
.B CUBISECT_TOOLKITS
Toolkit prefixes, separated by colons, in place of those that cubisect would find.
.SH EXAMPLES
.nf
cubisect fetch nvrtc 12.4..13.0 \-\-from pip
cubisect sweep repro.cu
cubisect first\-bad repro.cu
.fi
.SH SEE ALSO
The manual in
.IR share/doc/cubisect ,
and the sample configuration and probes in
.IR share/cubisect ,
below the installation's prefix.
END
} >"$2.part"
mv "$2.part" "$2"
