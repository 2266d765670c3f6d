"""Isolating real miscompiles, on a real GPU."""

from pathlib import Path

import pytest
from harness import LONG, answer
from stages_project import project_files
from test_corpus import use_real_gpu
from test_isolate import run_report, sides

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not LONG, reason="takes minutes, and a GPU; see tests/long.sh"),
]
BUILD = "cmake -B b -DCMAKE_BUILD_TYPE=Release && cmake --build b -j"


def isolate(lab, toolkits, files):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvcc", "12.4.131", "13.0.88"))
    lab.project(files)
    lab.run("sweep", "--build", BUILD, "--", "ctest", "--test-dir", "b")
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
    assert lab.json("reduce", found["probe"], "--seconds", 300)["lines_after"] < 40


def test_a_race_is_the_kernels_own_fault(lab, toolkits):
    assert isolate(lab, toolkits, project_files("race", range(12, 15)))["undefined_behaviour"]
