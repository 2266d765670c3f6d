"""What the benchmarks share. CUBISECT_BUILD names a release build with -DCUBISECT_TESTS=ON."""

import json
import os
import resource
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import BUILD, Lab

LIBRARIES = ("targets/*/lib/libnvrtc.so.*", "lib*/libnvrtc.so.*")
CORES = len(os.sched_getaffinity(0))


class Timed(NamedTuple):
    seconds: float
    cpu: float
    out: str

    def json(self):
        return json.loads(self.out)


def cpu_so_far():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, allowed=(0,), **options):
    cpu, start = cpu_so_far(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode in allowed, done.stdout[-2000:] + done.stderr[-2000:]
    return Timed(time.perf_counter() - start, cpu_so_far() - cpu, done.stdout)


def ours(lab, *args, allowed=(0,)):
    return timed(lab.command(*args, "--json"), allowed, env=lab.env, cwd=lab.root)


def lab_in(place):
    """An empty home that sees the caller's GPUs and CUBISECT_TOOLKITS."""
    lab = Lab(Path(place))
    lab.env = dict(os.environ, CUBISECT_HOME=str(lab.home))
    return lab


def installed(place, compiler):
    return ours(lab_in(Path(place) / "look"), "list", compiler).json()[compiler]


def bare_compile(compiler, toolkit, source, output):
    """The shell command for one compile, without cubisect."""
    prefix = Path(toolkit["prefix"])
    if compiler == "nvcc":
        words = [prefix / "bin/nvcc", "-gencode=arch=compute_90,code=sm_90", "-c", source]
        return shlex.join(map(str, [*words, "-o", output]))
    library = next(path for each in LIBRARIES for path in prefix.glob(each))
    words = [f"LD_LIBRARY_PATH={library.parent}", BUILD / "tests/one-compile"]
    words += [library, source, output, "-arch=sm_90", "-std=c++17"]
    uncached = [int(part) for part in toolkit["version"].split(".")] > [12, 9]
    return shlex.join(map(str, words + ["--no-cache"] * uncached))


def xargs(commands, **options):
    """Runs each shell command, a core each. Gives the time, and for each whether it passed."""
    lines = [f"{{ {line}; }} >/dev/null 2>&1; echo {i} $?" for i, line in enumerate(commands)]
    command = ["xargs", "-0", "-n1", f"-P{CORES}", "sh", "-c"]
    done = timed(command, input="\0".join(lines), **options)
    codes = dict(map(int, line.split()) for line in done.out.splitlines())
    return done, [codes[i] == 0 for i in range(len(commands))]


def say(work, mine, **baselines):
    each = "; ".join(f"{name} {took:.2f} s, {took / mine:.2f}x" for name, took in baselines.items())
    print(f"{work}: cubisect {mine:.2f} s; {each}", flush=True)
