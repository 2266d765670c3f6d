"""`sweep` and `isolate` on small and large projects, and a traced run beside a plain one.

    isolations.py launches|memory|files SIZE...

CUBISECT_TOOLKITS must name two nvcc versions, of which only the newer has the bug of
`max3-drops-negation`. `memory` is in MiB. Only `files` needs no sm_90 GPU.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from timing import installed, lab_in, timed

# Only the last launch has the negative values that go wrong.
LAUNCHES = """
__global__ void fill(char *rest) { rest[threadIdx.x] = 1; }
__global__ void far(int *out, int offset, int least) {
  int d = threadIdx.x - offset;
  asm volatile("" : "+r"(d));
  out[threadIdx.x] = max(max(d, -d), least);
}
int main() {
  char *rest;
  int *out, got = 0;
  cudaMalloc(&rest, size_t(MIB) << 20);
  cudaMalloc(&out, 32 * sizeof got);
  fill<<<1, 32>>>(rest);
  for (int i = COUNT; i-- > 0;) far<<<1, 32>>>(out, i ? 0 : 40, 3);
  cudaMemcpy(&got, out, sizeof got, cudaMemcpyDefault);
  return got != 40;
}
"""
MAKEFILE = """\
t: $(patsubst %.cpp,%.o,$(wildcard *.cpp))
\tnvcc $^ -o $@
%.o: %.cpp
\tnvcc -c $< -o $@
"""


def project_of(work, size):
    if work != "files":
        count, mib = (size, 1) if work == "launches" else (100, size)
        rule = f"t: t.cu\n\tnvcc -arch=sm_90 -DCOUNT={count} -DMIB={mib} t.cu -o t\n"
        return {"t.cu": LAUNCHES, "Makefile": rule}
    files = {f"f{n}.cpp": f"int f{n}() {{ return __CUDACC_VER_MAJOR__; }}\n" for n in range(size)}
    main = f"int f{size // 3}();\nint main() {{ return f{size // 3}() > 12; }}\n"
    return files | {"main.cpp": main, "Makefile": MAKEFILE}


def measure(place, work, size):
    lab = lab_in(place)
    good = Path(installed(place, "nvcc")[0]["prefix"])
    project = lab.project(project_of(work, size))
    here = {"env": lab.env, "cwd": project}
    build = "make -j$(nproc)"
    sweep = timed(lab.command("sweep", "--json", "--build", build, "--", "./t"), **here)
    isolate = timed(lab.command("isolate", "--json", "proj"), **here)
    traced = timed(lab.command("show", "--json", "proj", good.name), **here).json()["trials"][0]
    plain_build = timed(f"PATH={good}/bin:$PATH {build}", shell=True, cwd=project)
    plain = statistics.median(timed(["./t"], cwd=project).seconds for _ in range(3))
    found, metrics = isolate.json(), traced["metrics"]
    assert found["files"] == [f"f{size // 3}.cpp" if work == "files" else "t.cu"], found
    assert work == "files" or (found["kernels"] == ["far"] and found["probe"]), found
    print(
        f"{work} {size}: sweep {sweep.seconds:.1f} s; isolate {isolate.seconds:.1f} s, "
        f"{found['runs']} runs; a run {metrics['run-seconds']:.2f} s traced, {plain:.2f} s plain; "
        f"a build's CPU {metrics['compile-seconds']:.1f} s traced, {plain_build.cpu:.1f} s plain",
        flush=True,
    )


if __name__ == "__main__":
    for each_size in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), sys.argv[1], int(each_size))
