"""The C property tests, and the shape of the source."""

import re
import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from harness import BUILD, ROOT

LAYERS = [
    "cli",
    "service",
    "web",
    "isolate",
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
    "replay",
    "base",
]


def product_sources():
    sources = [*ROOT.glob("daemon/*/*.[ch]"), *ROOT.glob("db/*.[ch]"), *ROOT.glob("web/*.[ch]")]
    assert len(sources) > 100
    return sources


@pytest.mark.parametrize(
    "name",
    ["bisect", "guilty", "nights", "schedule", "slowdown", "stopwatch", "verdict", "version"],
)
def test_properties(name):
    done = subprocess.run([BUILD / f"tests/test-{name}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_includes_point_down_the_layers():
    for source in product_sources():
        layer = source.parent.name
        apart = {
            "worker": ["worker", "model", "replay", "base"],
            "tracer": ["tracer", "model"],
            "launches": ["launches", "model", "replay"],
            "replay": ["replay"],
        }
        allowed = apart.get(layer) or LAYERS[LAYERS.index(layer) :]
        for included in re.findall(r'#include "(\w+)/', source.read_text()):
            assert included in allowed, f"{source} includes {included}"


def test_no_modules_include_each_other():
    """A module is a .c file with its .h. Two modules have a second header, for their directory."""
    private_headers = {"db/query": "db/db", "execute/backend": "execute/executor"}
    includes = defaultdict(set)
    for source in product_sources():
        module = f"{source.parent.name}/{source.stem}"
        module = private_headers.get(module, module)
        for header in re.findall(r'#include "(\w+/\w+)\.h"', source.read_text()):
            includes[module] |= {private_headers.get(header, header)} - {module}
    assert "base/error" in includes["base/files"]
    TopologicalSorter(includes).prepare()  # raises an error that names the cycle


def test_no_type_name_is_defined_twice():
    typedef = r"^(?:\} |typedef [^;(\n]*[ *]|typedef .*\} )(\w+);|^typedef [^;{(]*\(\*(\w+)\)"
    modules = defaultdict(set)
    for source in product_sources():
        for plain, function in re.findall(typedef, source.read_text(), re.MULTILINE):
            modules[plain or function].add(f"{source.parent.name}/{source.stem}")
    assert {"Install", "Catalog", "Lock", "ScratchClaim", "Scheme"} <= set(modules)
    assert {name: where for name, where in modules.items() if len(where) > 1} == {}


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
