"""Isolating real miscompiles, on a real GPU."""

from pathlib import Path

import pytest
from harness import LONG, answer
from stages_project import BUILD, CUPY_SCRIPT, project_files
from test_corpus import use_real_gpu
from test_isolate import run_report, sides
from test_projects_gpu import need_package

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not LONG, reason="takes minutes, and a GPU; see tests/long.sh"),
]


def sweep(lab, toolkits, files):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvcc", "12.4.131", "13.0.88"))
    lab.project(files)
    return lab.outcomes("--build", BUILD, "--", "ctest", "--test-dir", "b")


def isolate(lab, toolkits, files):
    sweep(lab, toolkits, files)
    return lab.json("isolate", "proj")


@pytest.mark.parametrize("bug", ["max3", "subsat", "fault"])
def test_a_miscompile_among_many_files(lab, toolkits, bug):
    found = isolate(lab, toolkits, project_files(bug))
    assert (found["files"], found["kernels"]) == (["src/stage13.cu"], ["apply13"])
    assert found["runs"] <= 25 and found["component"] == "ptxas"
    assert answer(lab.verdict(found["probe"])) == answer(lab.verdict("proj"))
    report = lab.json("report", "proj", "--with-data")
    archive = [Path(report["archive"])] if report["archive"] else []
    runs = [run_report(lab, report["markdown"], each, *archive) for each in sides(lab)]
    assert [each.returncode for each in runs] == ([1, 0] if bug == "subsat" else [0, 1])
    assert lab.json("reduce", found["probe"], "--seconds", 40)["lines_after"] < 40


def test_a_race_is_the_kernels_own_fault(lab, toolkits):
    assert isolate(lab, toolkits, project_files("race", range(12, 15)))["undefined_behaviour"]


def test_builds_that_only_round_differently_have_no_culprit(lab, toolkits):
    assert sweep(lab, toolkits, project_files("rounding", [13])) == ["pass", "pass"]
    assert "there is no failure to look into" in lab.refusal("isolate", "proj")


def test_from_a_cupy_test_to_a_replay(lab, toolkits):
    use_real_gpu(lab)
    need_package("cupy")
    lab.use(*toolkits.get("nvrtc", "13.0.88", "13.4.92"))
    lab.project({"test_far.py": CUPY_SCRIPT})
    lab.run("sweep", "--", "pytest", "test_far.py")
    found = lab.json("isolate", "proj")
    assert found["kernels"] == ["far"] and found["runs"] <= 25
    assert answer(lab.verdict(found["probe"])) == ("fixed", None, None, "13.4.92")


# The slowdown is written into one kernel, so that the answer is known.
SLOWER = """\
#include <cstdio>
__device__ void spin(float *x, int steps) {
  for (int i = 0; i < steps; i++) *x = sinf(*x) + 1;
}
__global__ void steady(float *x) { spin(x, 20000); }
__global__ void slowed(float *x) { spin(x, __CUDACC_VER_MAJOR__ >= 13 ? 60000 : 20000); }
int main() {
  float *x, took;
  cudaEvent_t start, end;
  cudaMalloc(&x, sizeof *x), cudaMemset(x, 0, sizeof *x);
  cudaEventCreate(&start), cudaEventCreate(&end);
  for (int round = 0; round < 2; round++) {
    cudaEventRecord(start);
    steady<<<1, 1>>>(x), slowed<<<1, 1>>>(x);
    cudaEventRecord(end);
  }
  if (cudaDeviceSynchronize() || cudaEventElapsedTime(&took, start, end)) return 1;
  printf("took %f ms\\n", took);
}
"""


def test_the_kernel_that_lost_the_time(lab, toolkits):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvcc", "12.4.131", "13.0.88"))
    lab.project({"main.cu": SLOWER})
    lab.env["CUDA_DEVICE_MAX_CONNECTIONS"] = "1"  # each of its many runs then starts sooner
    words = "--metric", r"took ([\d.]+)", "--build", "nvcc -arch=sm_90 main.cu", "--", "./a.out"
    assert lab.outcomes(*words) == ["pass", "slower"]
    found = lab.json("isolate", "proj")
    assert (found["files"], found["kernels"]) == (["main.cu"], ["slowed"])
