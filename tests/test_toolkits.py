"""Finding and fetching toolkits."""

import os
import shutil
import signal

import pytest
from conftest import HAS_CONDA
from harness import wait_until


def versions(lab, compiler):
    return [install["version"] for install in lab.json("list", compiler)[compiler]]


def link_nvrtc(prefix, into):
    into.mkdir(parents=True)
    for library in prefix.glob("**/libnvrtc*.so.*"):
        if not (into / library.name).exists():
            os.link(library.resolve(), into / library.name)


@pytest.fixture
def near(toolkits, tmp_path):
    """A directory on the toolkits' file system, so that they can be hard-linked into it."""
    place = toolkits.lab.root / "layouts" / f"{os.getpid()}-{tmp_path.name}"
    shutil.rmtree(place, ignore_errors=True)
    yield place
    shutil.rmtree(place, ignore_errors=True)


def fake_program(lab, name, body):
    path = lab.root / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    if str(path.parent) not in lab.env["PATH"]:
        lab.env["PATH"] = f"{path.parent}:{lab.env['PATH']}"
    return path


@pytest.mark.parametrize(
    ("variable", "root", "below"),
    [
        ("CUDA_HOME", "", "lib64"),
        ("CONDA_PREFIX", "", "targets/x86_64-linux/lib"),
        ("CUDA_PATH", "", "lib/x86_64-linux-gnu"),
        ("NVHPC_ROOT", "", "cuda/11.0/lib64"),
        ("VIRTUAL_ENV", "", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"),
        ("PYTHONPATH", "", "nvidia/cu13/lib"),
        ("HOME", "", ".conda/envs/work/lib"),
        ("PATH", "bin", "lib"),
    ],
)
def test_layouts_are_found_and_named_by_their_compiler(lab, toolkits, near, variable, root, below):
    lab.use()
    link_nvrtc(toolkits.get("nvrtc", "12.1.105")[0], near / below)
    del lab.env["CUBISECT_TOOLKITS"]
    lab.env[variable] = str(near / root)
    assert "12.1.105" in versions(lab, "nvrtc")
    lab.env["CUBISECT_TOOLKITS"] = ""
    assert versions(lab, "nvrtc") == []


def test_a_wrapper_script_and_a_link_are_one_toolkit(lab, toolkits):
    (real,) = toolkits.get("nvcc", "13.2.51")
    fake_program(lab, "nvcc", f'exec {next(real.glob("**/bin/nvcc")).resolve()} "$@"')
    (lab.root / "link").symlink_to(real)
    lab.use(lab.root, lab.root / "link", real)
    assert versions(lab, "nvcc") == ["13.2.51"]
    lab.write("a.cu", "int x;")
    assert lab.outcomes() == ["pass"]


def test_one_version_with_other_headers_is_another_build(lab, toolkits, near):
    (whole,) = toolkits.get("nvrtc", "12.1.105")
    link_nvrtc(whole, near / "lib")
    lab.use(near)
    lab.write("a.cu", "// probe.compiler: nvrtc\n#include <cuda_fp16.h>")
    assert lab.outcomes() == ["skip"]
    assert "has no headers" in lab.run("doctor").stdout
    lab.use(near, whole)
    used, unused = lab.json("list", "nvrtc")["nvrtc"]
    assert used["build"] != unused["build"] and (used["headers"], unused["used"]) == (True, False)
    assert lab.outcomes() == ["pass"]


def test_a_broken_toolkit_gets_one_message(nvrtc):
    (nvrtc.root / "broken/lib").mkdir(parents=True)
    (nvrtc.root / "broken/lib/libnvrtc.so.12").write_text("not a library")
    nvrtc.env["CUBISECT_TOOLKITS"] += f":{nvrtc.root}/broken"
    for name in "ab":
        nvrtc.write(f"{name}.cu", "// probe.compiler: nvrtc\n__device__ int x;")
    done = nvrtc.run("sweep")
    assert done.stderr.count("is broken") == 1 and "6 pass" in done.stdout
    assert "is broken" in nvrtc.run("doctor", status=2).stdout


def test_one_host_compiler_serves_every_nvcc(nvcc):
    fake_program(nvcc, "g++", "echo '#define __VERSION__ \"99.1.0\"'")
    nvcc.write("a.cu", "int x;")
    (cell,) = nvcc.cells()
    assert cell["outcome"] == "pass" and "99.1" not in cell["host_compiler"]
    nvcc.configure("[cubisect]\nhost-compiler = no-such-g++")
    assert nvcc.outcomes() == ["skip"]


def test_fetching_from_pip(lab):
    done = lab.json("fetch", "nvrtc", "11.8", "CUDA-12.4.0", "--from", "pip")["nvrtc"]
    assert [each["version"] for each in done] == ["11.8.89", "12.4.99"]
    lab.run("fetch", "nvcc", "v13.0.88", "--from", "pip")
    includes = "#include <cuda_fp16.h>\n#include <cuda/std/limits>\n"
    lab.write("a.cu", "// probe.compiler: nvrtc\n" + includes)
    lab.write("b.cu", includes + "int main() { return cudaFree(0); }")
    assert lab.outcomes() == ["pass", "pass", "waiting"]
    lab.configure("[axis toolkit]\nsource = pip")
    assert lab.json("fetch", "nvrtc", "12.4.99")["nvrtc"][0]["state"] == "present"
    assert "there are: 13.0.48" in lab.refusal("fetch", "nvcc", "12.4")
    shutil.rmtree(lab.home)


@pytest.mark.skipif(not HAS_CONDA, reason="needs a conda client")
def test_fetching_a_range_from_conda_and_mending_it(lab):
    lab.run("fetch", "nvrtc", "12.1..12.2", "--from", "conda")
    assert versions(lab, "nvrtc")[-1] == "12.2.140" and "12.1.105" in versions(lab, "nvrtc")
    for library in lab.home.glob("store/nvrtc/12.2.140/**/libnvrtc-builtins*"):
        library.unlink()
    assert "fetch it again" in lab.run("list", "nvrtc").stderr
    assert lab.json("fetch", "nvrtc", "12.2", "--from", "conda")["nvrtc"][0]["state"] == "installed"
    assert "matches '12.7'" in lab.refusal("fetch", "nvrtc", "12.7", "--from", "conda")
    shutil.rmtree(lab.home)


def fake_conda(lab, create):
    listing = """echo "{\\"$5\\": [{\\"version\\": \\"13.4.92\\"}]}"; exit"""
    prefix = 'for a; do case $a in --prefix=*) mkdir -p "${a#*=}/lib";; esac; done'
    fake_program(lab, "micromamba", f'if [ "$1" = search ]; then {listing}; fi\n{prefix}\n{create}')


@pytest.mark.parametrize(
    ("create", "said"),
    [("echo 'critical http://me:hunter2@mirror/x is down'; exit 1", "is down"), ("", "no nvrtc")],
)
def test_a_failed_install_is_absent(lab, create, said):
    fake_conda(lab, create)
    message = lab.refusal("fetch", "nvrtc", "13.4", "--from", "conda")
    assert said in message and "hunter2" not in message
    assert [path.name for path in lab.home.glob("store/**/*")] == [".staging"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_install_is_absent(lab, number):
    fake_conda(lab, f"touch {lab.root}/started; sleep 600")
    with lab.start("fetch", "nvrtc", "--from", "conda") as fetch:
        wait_until((lab.root / "started").exists)
        fetch.send_signal(number)
    wait_until(lambda: not lab.processes())
    assert versions(lab, "nvrtc") == []


def test_nothing_is_fetched_until_a_source_is_named(lab):
    assert "add --from" in lab.refusal("fetch", "nvrtc", "12.4")
    assert "did you mean 'conda'?" in lab.refusal("fetch", "nvrtc", "--from", "cnoda")
    assert "nvrtc, nvcc, host-compiler" in lab.refusal("fetch", "gcc", "--from", "pip")
