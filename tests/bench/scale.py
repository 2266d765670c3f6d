"""Every command and route on a small input and a large one. Cost must grow no faster than the job.

scale.py probes|trials|commits [SMALL LARGE]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from history import make_home
from timing import Lab, ours

# isort: split
from service import Daemon

ROUTES = (
    "/ /api/overview /probes/{probe} /api/probes/{probe}/first-bad /cells/1 /versions "
    "/versions/lib/{last} /metrics /healthz /probes/{probe}/badge.svg"
)
READERS = (
    "first-bad {probe}|show {probe} {last}|list|list probes|compare {first} {last}|doctor|"
    "export site|backup copy.db|retract {host} --since=2999-01-01"
)


def time_commands(lab, commands, names):
    lines = commands.format(**names).split("|")
    labels = [line.split(" {")[0] for line in commands.split("|")]
    return {
        label: ours(lab, *line.split(), allowed=(0, 1, 3)).seconds
        for label, line in zip(labels, lines)
    }


def time_readers(lab, **names):
    names["host"] = lab.sql("SELECT machine FROM trials LIMIT 1")[0][0]
    times = time_commands(lab, READERS, names)
    with Daemon(lab, "--no-runs") as daemon:
        for route in ROUTES.split():
            start = time.perf_counter()
            assert daemon.get(route.format(**names))[0] in (200, 503), route
            times[f"GET {route}"] = time.perf_counter() - start
    return times


def probes(place, count):
    lab = Lab(place)
    lab.axis([1, 2, 3, 4])
    for number in range(count):
        lab.script(f"[ $V -lt {5 if number % 10 else 3} ] # {number}", f"p{number}.sh")
    times = time_commands(lab, "sweep|nightly|nightly --changed|bisect p0|explain p0|report p0", {})
    return times | time_readers(lab, probe="p0", first=1, last=4)


def trials(place, count):
    lab = make_home(place, probes=500, versions=60, nights=count // 30_000)
    names = {"probe": "regressed-0000", "first": "1.0", "last": "1.59"}
    return time_commands(lab, "sweep {probe}|bisect {probe}", names) | time_readers(lab, **names)


def commits(place, count):
    lab, repository = Lab(place), place / "repository"
    subprocess.run(["git", "init", "-q", "-b", "main", repository], check=True)
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.invalid> {10**9 + n} +0000\ndata 0\n"
        f"M 644 inline n\ndata {len(str(n))}\n{n}\n"
        for n in range(count)
    )
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=repository)
    lab.configure(f"[axis lib]\nsource = git\nurl = {repository}")
    for name in range(20):
        lab.script(f"[ $(cat $CUBISECT_LIB_PREFIX/n) -lt {count * 2 // 3} ]", f"p{name}.sh")
    first = f"main~{count - 1}"
    work = "fetch lib|bisect p0 {bounds}|bisect p1|sweep|nightly"
    times = time_commands(lab, work, {"bounds": f"--good {first} --bad main"})
    verdict = lab.verdict("p0")
    return times | time_readers(
        lab, probe="p0", first=verdict["last_good"], last=verdict["first_bad"]
    )


if __name__ == "__main__":
    kinds = {
        "probes": (probes, 10, 5000),
        "trials": (trials, 90_000, 10_020_000),
        "commits": (commits, 1000, 100_000),
    }
    measure, *sizes = kinds[sys.argv[1]]
    sizes = [int(size) for size in sys.argv[2:]] or sizes
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch) / str(size), size) for size in sizes)
    print(f"{sizes[1] / sizes[0]:.0f} times the {sys.argv[1]}")
    for name, seconds in small.items():
        print(f"{name:40} {seconds:8.3f} s {large[name]:8.3f} s {large[name] / seconds:7.1f}x")
