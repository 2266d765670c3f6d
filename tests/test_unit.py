"""The C property tests, and the shape of the source."""

import re
import subprocess

import pytest
from harness import BUILD, ROOT

LAYERS = [
    "cli",
    "service",
    "web",
    "explain",
    "engine",
    "results",
    "build",
    "execute",
    "catalog",
    "db",
    "search",
    "probe",
    "model",
    "base",
]


@pytest.mark.parametrize(
    "name", ["bisect", "nights", "schedule", "stopwatch", "verdict", "version"]
)
def test_properties(name):
    done = subprocess.run([BUILD / f"tests/test-{name}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_includes_point_down_the_layers():
    sources = [*ROOT.glob("daemon/*/*.[ch]"), *ROOT.glob("db/*.[ch]"), *ROOT.glob("web/*.[ch]")]
    assert len(sources) > 100
    for source in sources:
        layer = source.parent.name
        allowed = (
            ["worker", "model", "base"] if layer == "worker" else LAYERS[LAYERS.index(layer) :]
        )
        for included in re.findall(r'#include "(\w+)/', source.read_text()):
            assert included in allowed, f"{source} includes {included}"


def test_the_worker_needs_only_the_c_runtime():
    needed = subprocess.check_output(["readelf", "-d", BUILD / "cubisect-worker"], text=True)
    names = set(re.findall(r"Shared library: \[([a-z_-]+)", needed))
    assert names <= {"libc", "libm", "libgcc_s", "ld-linux-x", "ld-linux-aarch"}


@pytest.mark.parametrize(
    "seeds", sorted(ROOT.glob("tests/fuzz/data/*")), ids=lambda path: path.name
)
def test_parsers_take_damaged_input(seeds, tmp_path):
    env = {"FUZZ_TARGET": seeds.name, "FUZZ_DIR": tmp_path}
    done = subprocess.run([BUILD / "tests/fuzz", *seeds.iterdir()], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
