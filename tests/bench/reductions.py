"""`reduce` against C-Vise with a script of two compiles, on 5,000 lines in 20 headers.

    reductions.py [SEED ...]

CUBISECT_TOOLKITS names an NVRTC before 13.0 and a later one. Each tool is timed until its file is
no longer than the repro that was hidden in the headers. C-Vise gets them joined into one file.
"""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import CORES, bare_compile, installed, lab_in, ours, say

# isort: split
from harness import ROOT

HEADERS, PARTS = 20, 25


def code_of(text):
    return re.sub(r"//.*", "", text)


def size_of(text):
    return len("".join(code_of(text).split()))


def filler(rng, number):
    """Ten lines that use an earlier part, so that parts cannot be dropped in any order."""
    earlier = f"step{rng.randrange(number)}(x)" if number else "x"
    return f"""template <typename T> struct Part{number} {{
  T values[{rng.randint(2, 9)}];
  __device__ T first() const {{ return values[0]; }}
}};
__device__ inline int step{number}(int x) {{
  Part{number}<int> part{{}};
  x = x * {rng.randint(2, 99)} + part.first();
  if (x > {rng.randint(1, 999)}) x -= {rng.randint(1, 99)};
  return {earlier};
}}
"""


def time_until(command, result, size, **options):
    start = time.perf_counter()
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stdin": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    with subprocess.Popen(command, start_new_session=True, **quiet, **options) as process:
        while not result.exists() or not 0 < size_of(result.read_text()) <= size:
            assert process.poll() is None, f"{command[0]} ended with a larger file"
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        os.killpg(process.pid, signal.SIGINT)
    return seconds


def compare(place, seed):
    rng = random.Random(seed)
    repro = code_of((ROOT / "probes/nvrtc-virtual-default-dtor.cu").read_text())
    parts = [filler(rng, number) for number in range(HEADERS * PARTS)]
    parts[rng.randrange(len(parts))] += repro
    main = f"__global__ void run(int *x) {{ *x = step{len(parts) - 1}(*x); }}\n"
    lab = lab_in(place)
    for n in range(HEADERS):
        lab.write(f"h{n}.h", "".join(parts[n * PARTS : (n + 1) * PARTS]))
    includes = "".join(f'#include "h{n}.h"\n' for n in range(HEADERS))
    lab.write("big.cu", f"// probe.compiler: nvrtc\n{includes}{main}")
    error = ours(lab, "sweep").json()["cells"][-1]["reason"].split("error: ")[1].split('"')[0]
    small = place / "small.cu"
    command = lab.command("reduce", "big", "--output", small)
    mine = time_until(command, small, size_of(repro), env=lab.env)
    print(f"cubisect took {mine:.1f} s; C-Vise may take many minutes", flush=True)

    joined, script = place / "all.cu", place / "interesting.sh"
    joined.write_text("".join(parts) + main)
    good, bad = (bare_compile("nvrtc", t, "all.cu", "out") for t in installed(place, "nvrtc"))
    script.write_text(f"#!/bin/sh\n{bad} 2>&1 | grep -qF '{error}' && {good}\n")
    script.chmod(0o755)
    command = ["cvise", "--n", str(CORES), script, joined.name]
    theirs = time_until(command, joined, size_of(repro), cwd=place)
    say(f"seed {seed}, to {size_of(repro)} characters", mine, cvise=theirs)


if __name__ == "__main__":
    for each in sys.argv[1:] or ["1", "2"]:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), int(each))
