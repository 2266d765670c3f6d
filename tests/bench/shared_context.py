"""Time the corpus's kernel cells that do not fault: cubisect against a process for each.

Usage, on a machine with a GPU and some NVRTC versions: shared_context.py BUILD_DIR
BUILD_DIR must be configured with -DCUBISECT_TESTS=ON. Nothing is compiled while the clock runs.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROBES = Path(__file__).resolve().parents[2] / "probes"
REPEATS = 7


def timed(command, **options):
    start = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return time.perf_counter() - start, done


def steady_rows(cubisect):
    """The kernel rows in which no cell faults. Sweeping them also confirms their boundaries."""
    listed = json.loads(timed([*cubisect, "list", "probes"])[1].stdout)["probes"]
    kernels = [probe["name"] for probe in listed if probe["form"] == "kernel"]
    rows = {}
    for cell in json.loads(timed([*cubisect, "sweep", *kernels])[1].stdout)["cells"]:
        rows.setdefault(f"{cell['probe']}:{cell['variant']}", []).append(cell["kind"])
    return [row for row, kinds in rows.items() if "cuda-error" not in kinds]


def baseline(build, pack, work, at_once):
    archive = pack.read_bytes().split(b"# The archive follows.\n", 1)[1]
    subprocess.run(["tar", "-xzf", "-", "-C", work], input=archive, check=True)
    jobs = json.loads((work / "manifest.json").read_text())["jobs"]
    cubins = [job["files"][job["main"]] for job in jobs]
    lines = "".join(f"{cubin} {job['block'][0]}\n" for cubin, job in zip(cubins, jobs))
    command = ["xargs", "-L1", f"-P{at_once}", build / "tests/one-kernel"]
    seconds, done = timed(command, input=lines, cwd=work)
    outcomes = dict(line.split() for line in done.stdout.splitlines())
    return seconds, [outcomes[cubin] for cubin in cubins]


def main(build, work):
    cubisect = [build / "cubisect", "--json", "--probes", PROBES]
    rows = steady_rows(cubisect)
    sweeps = [timed([*cubisect, "sweep", *rows]) for _ in range(REPEATS)]
    last = json.loads(sweeps[-1][1].stdout)
    cells = last["cells"]
    assert last["compiles"] == 0
    assert last["runs"] == len(cells), "every cell must really be run, once"
    times = [seconds for seconds, _ in sweeps]
    ours = statistics.median(times)
    print(f"{len(cells)} cells on {cells[0]['gpu']}, driver {cells[0]['versions']['driver']}")
    print(f"cubisect sweep, whole command: {ours:.3f} s ({min(times):.3f} to {max(times):.3f})")
    timed([*cubisect, "sweep", *rows, "--pack", work / "cells.pack"])
    for at_once in (os.cpu_count(), 1):
        seconds, outcomes = baseline(build, work / "cells.pack", work, at_once)
        assert outcomes == [cell["outcome"] for cell in cells], "the outcomes must be the same"
        print(f"a process each, {at_once} at a time: {seconds:.1f} s, {seconds / ours:.0f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
