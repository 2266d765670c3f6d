"""A project's bisection against a script with Ninja, ccache and a build directory for each version.

    projects.py boundary|window|test [--files N] [--seeds 1 2 3]

It uses the nvcc versions of CUBISECT_TOOLKITS. The seed chooses the file that fails, and its
versions. `test` has as many files again of host code, and needs no GPU.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from timing import installed, lab_in, say, timed

CONFIGURE = "cmake -B b -G Ninja -DCMAKE_CUDA_ARCHITECTURES=90-real"
NUMBER = "(__CUDACC_VER_MAJOR__ * 100000 + __CUDACC_VER_MINOR__ * 1000 + __CUDACC_VER_BUILD__)"
LISTS = """cmake_minimum_required(VERSION 3.18)
project(p CXX CUDA)
file(GLOB sources src/*)
add_executable(app ${sources})
"""


def number_of(version):
    major, minor, build = map(int, version.split("."))
    return major * 100000 + minor * 1000 + build


def write_project(lab, work, count, guilty, window):
    is_bad = f"({NUMBER} >= {window[0]} && {NUMBER} <= {window[1]})"
    files = {"CMakeLists.txt": LISTS, "src/main.cpp": "int bad();\nint main() { return bad(); }\n"}
    for n in range(count):
        files[f"src/k{n:03}.cu"] = (
            "#include <vector>\n#include <algorithm>\n"
            f"__global__ void k{n}(float *x) {{ x[threadIdx.x] = sinf(x[{n}]); }}\n"
            f"void f{n}(std::vector<float> &v) {{\n"
            f"  std::sort(v.begin(), v.end());\n  k{n}<<<1, 32>>>(v.data());\n}}\n"
        )
        if work == "test":
            files[f"src/h{n:03}.cpp"] = (
                "#include <future>\n#include <map>\n#include <sstream>\n"
                f"int h{n}() {{ return std::async([] {{ return {n}; }}).get(); }}\n"
            )
    check = "" if work == "test" else f"static_assert(!{is_bad});\n"
    files[f"src/k{guilty:03}.cu"] += f"{check}int bad() {{ return {is_bad}; }}\n"
    return lab.project(files)


def script(project, toolkits, work):
    """Gives the bad versions that it saw. It trusts both bounds, and confirms nothing."""

    def passes(toolkit):
        tree = project.parent / f"script-{toolkit['version']}"
        nvcc = Path(toolkit["prefix"]) / "bin/nvcc"
        launchers = " ".join(f"-DCMAKE_{each}_COMPILER_LAUNCHER=ccache" for each in ("CXX", "CUDA"))
        configure = f"{CONFIGURE} -S {project} -DCMAKE_CUDA_COMPILER={nvcc} {launchers}"
        tree.mkdir()
        env = os.environ | {"CCACHE_DIR": str(project.parent / "ccache"), "CCACHE_NOHASHDIR": "1"}
        timed(configure, shell=True, cwd=tree, env=env)
        command = "ninja -C b" + " && b/app" * (work == "test")
        done = subprocess.run(command, shell=True, cwd=tree, env=env, capture_output=True)
        return done.returncode == 0

    if work == "window":
        return [each["version"] for each in toolkits if not passes(each)]
    low, high = 0, len(toolkits) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if passes(toolkits[middle]) else (low, middle)
    return [toolkits[high]["version"]]


def compare(place, work, count, seed):
    rng = random.Random(seed)
    toolkits = installed(place, "nvcc")
    versions = [each["version"] for each in toolkits]
    guilty, first = rng.randrange(count), rng.randrange(1, len(versions) - 1)
    last = rng.randrange(first, len(versions) - 1) if work == "window" else -1
    lab = lab_in(place)
    project = write_project(
        lab, work, count, guilty, [number_of(versions[i]) for i in (first, last)]
    )
    start = time.perf_counter()
    assert script(project, toolkits, work)[0] == versions[first]
    baseline = time.perf_counter() - start
    bounds = [] if work == "window" else ["--good", versions[0], "--bad", versions[-1]]
    words = ["bisect", "--json", *bounds, "--build", f"{CONFIGURE} && ninja -C b"]
    one_file = ["--file", f"src/k{guilty:03}.cu"]
    ways = {"boundary": [[], one_file], "window": [one_file], "test": [["--", "b/app"]]}[work]
    for number, more in enumerate(ways):
        lab = lab_in(place / str(number))
        mine = timed(lab.command(*words, *more), env=lab.env, cwd=project)
        assert mine.json()["verdicts"][0]["first_bad"] == versions[first]
        say(
            f"{work}, file {guilty}, {versions[first]} {' '.join(more)}",
            mine.seconds,
            script=baseline,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["boundary", "window", "test"])
    parser.add_argument("--files", type=int, default=40)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    args = parser.parse_args()
    for each_seed in args.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), args.work, args.files, each_seed)
