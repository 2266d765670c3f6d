"""Bisections against what a maintainer would write.

    bisections.py commits CCCL_REPOSITORY GOOD BAD PROBE.cu NVCC    against `git bisect run`
    bisections.py toolkits PROBE.cu                                 against download, test and halve

The second serves the NVRTC versions of CUBISECT_TOOLKITS as archives, at 20 MB/s a connection.
"""

import functools
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import BUILD, installed, lab_in, ours, say, timed

# isort: split
from mirror import PLATFORM, Mirror, archive

INCLUDES = ("cub", "thrust", "libcudacxx/include")
BYTES_A_SECOND = 20_000_000


def first_bad(bisection):
    (verdict,) = bisection.json()["verdicts"]
    return verdict["first_bad"]


def commits(place, repository, good, bad, probe, nvcc):
    lab = lab_in(place)
    lab.env["CUBISECT_TOOLKITS"] = str(Path(nvcc).parent.parent)
    axis = f"source = git\nurl = {repository}\nbranch = {bad}\ninclude = {' '.join(INCLUDES)}"
    lab.configure(f"[axis cccl]\n{axis}")
    mine = ours(lab, "bisect", probe, "--axis=cccl", "--arch=sm_90", "--good", good, "--bad", bad)
    clone = place / "clone"
    timed(["git", "clone", "--shared", repository, clone])
    build = [nvcc, "-gencode=arch=compute_90,code=sm_90", "-c", probe, "-o", place / "probe.o"]
    start = timed(["git", "bisect", "start", "--first-parent", bad, good], cwd=clone)
    run = timed(["git", "bisect", "run", *build, *(f"-I{each}" for each in INCLUDES)], cwd=clone)
    assert re.search(r"(\w{12})\w+ is the first bad", run.out)[1] == first_bad(mine)
    count = timed(["git", "rev-list", "--count", "--first-parent", f"{good}..{bad}"], cwd=clone)
    print(f"{first_bad(mine)}; {mine.json()['installs']} commits tried")
    say(f"{count.out.strip()} commits", mine.seconds, git=start.seconds + run.seconds)


def xz(members):
    command = ["xz", "-1", "--threads=0"]
    return subprocess.run(command, input=archive(members), capture_output=True).stdout


def publish(mirror, toolkit):
    """Gives the addresses of the version's archives."""
    version, prefix = toolkit["version"], Path(toolkit["prefix"])
    root = next(prefix.glob("targets/*"), prefix)
    patterns = {"cuda_nvrtc": ["lib/libnvrtc*.so*"]}
    if (root / "include/cuda_fp16.h").exists():
        patterns["cuda_cudart"] = ["include/*.h*"]
        patterns["cuda_cccl"] = [
            f"include/{each}" for each in ("cccl", "cuda", "nv", "cub", "thrust")
        ]
        patterns["cuda_crt" if version >= "13" else "cuda_nvcc"] = ["include/crt"]
    archives = {
        name: xz({path.relative_to(root): path for each in globs for path in root.glob(each)})
        for name, globs in patterns.items()
    }
    release = mirror.release(version, version, **archives)
    return [f"{mirror.url}/{each[PLATFORM]['relative_path']}" for each in release.values()]


def halve(place, addresses, probe):
    @functools.cache
    def passes(version):
        prefix = place / version
        prefix.mkdir()
        for address in addresses[version]:
            unpack = f"curl -sf --noproxy '*' {address} | tar -xJ --strip-components=1"
            timed(unpack, shell=True, cwd=prefix)
        library = next(prefix.glob("lib/libnvrtc.so.*"))
        command = [BUILD / "tests/one-compile", library, probe, prefix / "out", "-arch=sm_80"]
        env = {"LD_LIBRARY_PATH": prefix / "lib"}
        return subprocess.run(command, env=env, capture_output=True).returncode == 0

    versions = list(addresses)
    low, high = 0, len(versions) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if passes(versions[middle]) else (low, middle)
    return versions[high], passes.cache_info().currsize


def toolkits(place, probe):
    with Mirror() as mirror:
        addresses = {each["version"]: publish(mirror, each) for each in installed(place, "nvrtc")}
        mirror.bytes_a_second = BYTES_A_SECOND
        good, *_, bad = addresses
        for repeat in range(3):
            lab = lab_in(place / str(repeat))
            lab.env |= {"CUBISECT_TOOLKITS": "", "no_proxy": "127.0.0.1"}
            lab.configure(f"[axis toolkit]\nsource = nvidia\nmirror = {mirror.url}")
            mine = ours(lab, "bisect", probe, "--good", good, "--bad", bad)
            start = time.perf_counter()
            found, installs = halve(lab.root, addresses, probe)
            took = time.perf_counter() - start
            assert found == first_bad(mine)
            work = f"{len(addresses)} toolkits, {mine.json()['installs']} installs to {installs}"
            say(work, mine.seconds, script=took)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"commits": commits, "toolkits": toolkits}[sys.argv[1]](Path(scratch), *sys.argv[2:])
