"""Projects, Python packages and NVIDIA's libraries, on a real GPU."""

import subprocess

import pytest
from harness import LONG, ROOT, answer, outcome
from stages_project import BUILD, CUPY_SCRIPT, project_files
from test_corpus import use_real_gpu

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not LONG, reason="needs a GPU; see tests/long.sh"),
]
TRITON_TEST = """\
import torch
import triton
import triton.language as tl


@triton.jit
def double(source, target, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at) * 2)


def test_double():
    source = torch.arange(128, device="cuda")
    target = torch.empty_like(source)
    double[(1,)](source, target, BLOCK=128)
    assert target.tolist() == list(range(0, 256, 2))
"""


def need_package(name):
    if subprocess.run(["python3", "-c", f"import {name}"], capture_output=True).returncode:
        pytest.skip(f"needs the Python package {name}")


def files_used(lab, version):
    return lab.json("show", "proj", version)["trials"][0]["loaded"]


def test_a_librarys_regression_is_found_and_named(lab, toolkits):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvcc", "13.0.88", "13.1.115"))
    toolkits.share_libraries(lab, "cusolver", "cublas", "cusparse", "nvjitlink")
    probe = ROOT / "tests/data/sytrf-as-hermitian.cu"
    assert lab.outcomes(probe, "--from", "conda") == ["pass", "exit"]
    assert answer(lab.verdict(probe)) == ("regressed", "13.0.88", "13.1.115", None)
    explained = lab.json("explain", probe)
    assert (explained["component"], explained["library"]) == ("libraries", "cusolver")
    assert not explained["undefined_behaviour"]  # racecheck reports a kernel of cuSOLVER's own


def test_cupy_compiles_with_each_nvrtc_and_not_with_its_wheels(lab, toolkits):
    use_real_gpu(lab)
    need_package("cupy")
    prefixes = toolkits.get("nvrtc", "13.0.88", "13.4.92")
    lab.use(*prefixes)
    lab.project({"test_far.py": CUPY_SCRIPT})
    assert [outcome(cell) for cell in lab.cells("--", "pytest", "test_far.py")] == ["exit", "pass"]
    assert answer(lab.verdict("proj")) == ("fixed", None, None, "13.4.92")
    for prefix in prefixes:
        (nvrtc,) = [path for path in files_used(lab, prefix.name) if "/libnvrtc.so" in path]
        assert nvrtc.startswith(str(prefix.resolve()))


def test_triton_assembles_with_each_ptxas(lab, toolkits):
    use_real_gpu(lab)
    need_package("triton")
    prefixes = toolkits.get("nvcc", "12.4.131", "13.0.88")
    lab.use(*prefixes)
    lab.project({"test_double.py": TRITON_TEST})
    assert lab.outcomes("--axis", "ptxas", "--", "pytest", "test_double.py") == ["pass"] * 2
    for prefix in prefixes:
        used = [path for path in files_used(lab, prefix.name) if "/ptxas" in path]
        assert used == [str((prefix / "bin/ptxas").resolve())]


def test_a_projects_gpu_test_gets_its_window_by_pack(lab, toolkits):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvcc", "12.4.131", "13.0.88"))
    lab.project(project_files("max3", range(12, 15)))
    pack = lab.root / "work.pack"
    lab.run("sweep", "--pack", pack, "--build", BUILD, "--", "ctest", "--test-dir", "b")
    subprocess.run(["rm", "-r", lab.home / "cache/trees"], check=True)
    subprocess.run(["sh", pack], cwd=lab.root, check=True)
    lab.run("import", f"{pack}.results")
    assert answer(lab.verdict("proj")) == ("regressed", "12.4.131", "13.0.88", None)
