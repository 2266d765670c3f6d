"""Real toolkits, fetched once by cubisect itself and kept between runs."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest
from harness import LONG, ROOT, Lab
from service import Hook
from watchdog import time_limit

MEASURED = {
    "nvrtc": "12.0.76 12.1.105 12.2.140 12.4.127 12.6.85 12.8.61 12.8.93 12.9.41 12.9.86 13.0.48 "
    "13.0.88 13.1.80 13.1.115 13.2.51 13.2.78 13.3.33 13.4.92",
    "nvcc": "12.0.76 12.1.105 12.2.140 12.4.99 12.4.131 12.6.85 12.8.93 12.9.41 12.9.86 13.0.88 "
    "13.1.115 13.2.51",
}
HAS_CONDA = any(map(shutil.which, ("micromamba", "mamba", "conda")))
KEPT = Path(os.environ.get("CUBISECT_TEST_STORE", Path.home() / ".cache/cubisect-tests"))


@pytest.hookimpl(tryfirst=True)  # before -m chooses among them
def pytest_collection_modifyitems(items):
    slow = tuple((ROOT / "tests/slow.txt").read_text().splitlines())
    for item in items:
        if item.name.startswith(slow):
            item.add_marker(pytest.mark.long)
            item.add_marker(pytest.mark.skipif(not LONG, reason="slow; see tests/long.sh"))


@pytest.fixture(autouse=True)
def no_test_hangs():
    with time_limit(3600 if LONG else 600):
        yield


class Toolkits:
    def __init__(self):
        self.lab = Lab(KEPT)
        for memo in ("digests", "nvrtc"):
            (self.lab.home / "cache" / memo).mkdir(exist_ok=True)

    def versions(self, compiler):
        """Those of the measured versions that can be had: pip has no nvcc before 13."""
        versions = MEASURED[compiler].split()
        return versions if HAS_CONDA or compiler == "nvrtc" else versions[-3:]

    def get(self, compiler, *versions):
        if compiler == "nvcc" and not HAS_CONDA and min(versions) < "13":
            pytest.skip("only conda has an nvcc of CUDA 12")
        prefixes = [self.lab.home / "store" / compiler / version for version in versions]
        if not all(prefix.exists() for prefix in prefixes):
            with (KEPT / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
                self.lab.run(
                    "fetch", compiler, *versions, "--from", "conda" if HAS_CONDA else "pip"
                )
        return prefixes

    def share_libraries(self, lab, *names):
        """Has the lab keep these large libraries in the store that outlasts the test."""
        (lab.home / "store").mkdir(exist_ok=True)
        for name in names:
            kept = self.lab.home / "store" / name
            kept.mkdir(parents=True, exist_ok=True)
            (lab.home / "store" / name).symlink_to(kept)


@pytest.fixture(scope="session")
def toolkits():
    return Toolkits()


@pytest.fixture
def lab(tmp_path, toolkits):
    made = Lab(tmp_path, toolkits.lab.home)
    yield made
    assert made.processes() == []


@pytest.fixture
def nvrtc(lab, toolkits):
    """A lab with three NVRTC versions."""
    lab.use(*toolkits.get("nvrtc", "12.2.140", "12.4.127", "12.6.85"))
    return lab


@pytest.fixture
def nvcc(lab, toolkits):
    """A lab with one nvcc."""
    lab.use(*toolkits.get("nvcc", "13.2.51"))
    return lab


@pytest.fixture
def hook(lab):
    """A webhook that the lab is configured to call."""
    with Hook() as server:
        lab.env["no_proxy"] = lab.env["NO_PROXY"] = lab.env.get("no_proxy", "") + ",127.0.0.1"
        lab.configure(f"[cubisect]\nwebhook = {server.url}/s3cret")
        yield server


@pytest.fixture
def two_nvcc(lab, toolkits):
    """A lab with an nvcc of CUDA 12 and one of CUDA 13."""
    lab.use(*toolkits.get("nvcc", "12.9.86", "13.0.88"))
    return lab
