"""Every conda client, and CUDA releases that are newer than the program."""

# ruff: noqa: F401, F811 (imported fixtures)
import platform
import shutil
from pathlib import Path

import pytest
from conda_clients import conda_client
from test_nightly_axes import site

SUFFIX = "_linux-aarch64" if platform.machine() == "aarch64" else "_linux-64"
# Two updates of a minor version that is not known, and one of a known minor version.
RELEASES = {
    "13.5.9": {"nvcc": "13.5.901", "runtime": "13.5.888", "cccl": "13.3.5.9.1"},
    "13.90.0": {"nvcc": "13.90.41", "runtime": "13.90.55", "cccl": "13.3.9.0.2"},
    "13.90.1": {"nvcc": "13.90.86", "runtime": "13.90.79", "cccl": "13.3.9.1.1"},
}
KNOWN = {"nvcc": "13.5.37", "runtime": "13.5.37", "cccl": "13.3.5.0.6"}


def nvcc_script(version):
    return f"#!/bin/sh\necho 'Cuda compilation tools, V{version}'\n"


def components(prefix):
    """The versions that the stand-ins for the components hold."""
    headers = {"runtime": "cuda_fp16.h", "cccl": "cccl.h"}
    return {name: next(Path(prefix).rglob(file)).read_text() for name, file in headers.items()}


def own(release):
    return {name: release[name] for name in ("runtime", "cccl")}


def fetched(lab, *versions):
    return {
        each["version"]: each["prefix"] for each in lab.json("fetch", "nvcc", *versions)["nvcc"]
    }


def publish_wheels(site, release, label=None, lacking=()):
    nvcc = release["nvcc"]
    wheels = {
        "nvcc": ("nvidia-cuda-nvcc", nvcc, "bin/nvcc", nvcc_script(nvcc)),
        "nvvm": ("nvidia-nvvm", nvcc, "nvvm/bin/cicc", nvcc),
        "crt": ("nvidia-cuda-crt", nvcc, "include/crt/host_config.h", nvcc),
        "cudart": ("nvidia-cuda-runtime", release["runtime"], "include/cuda_fp16.h", None),
        "cccl": ("nvidia-cuda-cccl", release["cccl"], "include/cccl.h", None),
    }
    for extra, (name, version, path, text) in wheels.items():
        if extra not in lacking:
            site.wheel(name, version, more={f"nvidia/cu13/{path}": text or version})
    pins = [f"{name}=={version}.*; extra == '{x}'" for x, (name, version, *_) in wheels.items()]
    extras = "".join(f"\nProvides-Extra: {extra}" for extra in wheels)
    if label:
        site.wheel("cuda-toolkit", label, needs="\nRequires-Dist: ".join(pins) + extras)


@pytest.fixture
def index(lab, site):
    lab.configure(f"[axis toolkit]\nsource = pip\nindex = {site.url}/simple")
    return site


def test_a_new_release_from_pip_has_its_own_components(lab, index):
    publish_wheels(index, KNOWN)
    for label, release in RELEASES.items():
        publish_wheels(index, release, label)
    prefixes = fetched(lab, "13.5.901", "13.90.0..13.90.1")
    assert {version: components(prefix) for version, prefix in prefixes.items()} == {
        release["nvcc"]: own(release) for release in RELEASES.values()
    }
    lab.write("a.cu", "int x;")
    assert "there are: 13.5.901" in lab.refusal("sweep", "--at", "toolkit=..13.90.1")


def test_a_new_release_that_pip_does_not_describe_is_refused(lab, index):
    publish_wheels(index, KNOWN, "13.5.0")
    publish_wheels(index, RELEASES["13.5.9"])
    assert "no cuda-toolkit package on pip says" in lab.refusal("fetch", "nvcc", "13.5.901")
    publish_wheels(index, RELEASES["13.90.0"], "13.90.0")
    publish_wheels(index, RELEASES["13.90.1"], "13.90.1", lacking=["cudart"])
    assert "nvidia-cuda-runtime" in lab.refusal("fetch", "nvcc", "13.90.86")
    assert lab.json("list", "nvcc")["nvcc"] == []


@pytest.mark.parametrize(("lacking", "name"), [("nvvm", "nvvm 13.5.37"), ("cccl", "13.3.5.0.6")])
def test_no_neighbour_stands_in_for_a_front_end_or_a_cccl(lab, index, lacking, name):
    publish_wheels(index, KNOWN, lacking=[lacking])
    publish_wheels(index, RELEASES["13.5.9"])
    assert name in lab.refusal("fetch", "nvcc", "13.5.37")


def test_the_runtime_that_stands_in_for_a_known_one_is_named(lab, index):
    publish_wheels(index, KNOWN, lacking=["cudart"])
    publish_wheels(index, RELEASES["13.5.9"])
    assert "gets 13.5.888 in its place" in lab.run("fetch", "nvcc", "13.5.37").stderr


def publish_packages(site, release, label=None):
    nvcc, runtime, cccl = release["nvcc"], release["runtime"], release["cccl"]
    needs = [f"cuda-cudart-dev >={runtime}"]
    site.conda_package("cuda-nvcc-impl", nvcc, {"bin/nvcc": nvcc_script(nvcc)}, needs)
    headers = {"include/cuda_fp16.h": runtime}
    site.conda_package(f"cuda-cudart-dev{SUFFIX}", runtime, headers, [f"cuda-cccl{SUFFIX}"])
    site.conda_package("cuda-cudart-dev", runtime, depends=[f"cuda-cudart-dev{SUFFIX} {runtime}"])
    site.conda_package(f"cuda-cccl{SUFFIX}", cccl, {"include/cccl.h": cccl})
    if label:
        pins = [f"cuda-cccl{SUFFIX} {cccl}.*", f"cuda-cudart-dev {runtime}.*"]
        site.conda_package("cuda-libraries-dev", label, depends=pins)
        site.conda_package("cuda-compiler", label, depends=["c-compiler", f"cuda-nvcc {nvcc}.*"])


def test_a_release_from_conda_has_its_own_components(lab, site, conda_client):
    lab.env["CONDA_PKGS_DIRS"] = str(lab.root / "packages")
    lab.configure(f"[axis toolkit]\nsource = conda\nchannel = {site.url}")
    publish_packages(site, KNOWN)
    for label, release in RELEASES.items():
        publish_packages(site, release, label)
    undescribed = {"nvcc": "13.91.10", "runtime": "13.91.9", "cccl": "13.3.9.5.0"}
    publish_packages(site, undescribed)
    prefixes = fetched(lab, "13.5.37", "13.90.0")
    assert components(prefixes["13.5.37"]) == own(KNOWN)
    assert components(prefixes["13.90.41"]) == own(RELEASES["13.90.0"])
    assert "the newest that its dependencies allow" in lab.run("fetch", "nvcc", "13.91").stderr
    assert components(lab.home / "store/nvcc/13.91.10") == own(undescribed)


def test_the_headers_of_a_new_nvrtc_are_never_a_neighbours(lab, site, conda_client):
    lab.env["CONDA_PKGS_DIRS"] = str(lab.root / "packages")
    lab.configure(f"[axis toolkit]\nsource = conda\nchannel = {site.url}")
    site.conda_package(f"cuda-cudart-dev{SUFFIX}", "13.2.86")
    site.conda_package("cuda-nvrtc", "13.2.901")
    site.conda_package("cuda-nvrtc", "13.2.902")
    pins = ["cuda-nvrtc-dev 13.2.901.*", "cuda-cudart-dev 13.2.888.*"]
    site.conda_package("cuda-libraries-dev", "13.2.8", depends=pins)
    assert f"no cuda-cudart-dev{SUFFIX} 13.2.888" in lab.refusal("fetch", "nvrtc", "13.2.901")
    assert "no cuda-libraries-dev package on conda says" in lab.refusal(
        "fetch", "nvrtc", "13.2.902"
    )


def test_every_client_fetches_an_nvrtc_with_its_headers(lab, conda_client):
    lab.run("fetch", "nvrtc", "12.2.140", "--from", "conda")
    includes = "#include <cuda_fp16.h>\n#include <cuda/std/limits>\n"
    lab.write("a.cu", "// probe.compiler: nvrtc\n" + includes)
    assert lab.outcomes() == ["pass"]
    shutil.rmtree(lab.home)
