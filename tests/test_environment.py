"""Machines unlike the developer's: MPS, WSL2, compilers from modules, and compute-sanitizer."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, marked
from test_pack import NEWER
from test_toolkits import fake_program


def compile_c(output, source, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-x", "c", "-", "-x", "none", "-fPIC", "-o", output, *flags]
    subprocess.run(command, input=source, text=True, check=True)


def test_a_program_gets_the_drivers_own_module_loading_and_finds_mps(lab):
    lab.axis([1])
    lab.env["CUDA_MPS_PIPE_DIRECTORY"] = "/run/mps"
    lab.script('[ -z "${CUDA_MODULE_LOADING+set}" ] && [ "$CUDA_MPS_PIPE_DIRECTORY" = /run/mps ]')
    assert lab.outcomes() == ["pass"]


@pytest.mark.parametrize(("needed", "expected"), [(570, "pass"), (580, "skip")])
def test_a_driver_that_tells_only_its_cuda_level(lab, needed, expected):
    library = lab.root / "wsl/libcuda.so.1"
    source = "int cuDriverGetVersion(int *level) { *level = 12080; return 0; }"
    compile_c(library, source, "-shared", "-Wl,--no-as-needed", BUILD / "tests/libfake-driver.so")
    lab.env["LD_LIBRARY_PATH"] = str(library.parent)
    lab.axis([1])
    lab.script("true", directives=f"# probe.requires: driver>={needed}")
    (cell,) = lab.cells()
    assert (cell["versions"]["driver"], cell["outcome"]) == ("cuda-12.8", expected)


# A g++ that cannot start without its module's library, and has a C++ library of its own.
MODULE_GXX = """
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int from_module(void);
int main(int argc, char **argv) {
  if (!strcmp(argv[1], "-print-file-name=libstdc++.so.6"))
    return puts(RUNTIME) < 0;
  argv[0] = "/usr/bin/g++";
  return execv(argv[0], argv) + from_module();
}
"""
USES_RUNTIME = """
#include <fstream>
#include <string>
int main() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find("libstdc++") != line.npos)
      return line.find(" /usr/lib") != line.npos;
  return 1;
}
"""


def test_a_host_compiler_from_a_module(nvcc):
    lib, other_cuda = nvcc.root / "module/lib64", nvcc.root / "other-cuda"
    compile_c(lib / "libmodule.so", "int from_module(void) { return 0; }", "-shared")
    runtime = shutil.copy(next(Path("/usr/lib").glob("*/libstdc++.so.6")), lib)
    flags = (f'-DRUNTIME="{runtime}"', f"-L{lib}", "-lmodule")
    compile_c(nvcc.root / "module/bin/g++", MODULE_GXX, *flags)
    other_cuda.mkdir()
    (other_cuda / "libcudart.so.12").touch()
    nvcc.configure(f"[cubisect]\nhost-compiler = {nvcc.root}/module/bin/g++")
    nvcc.fake_gpu()
    nvcc.env["LD_LIBRARY_PATH"] += f":{other_cuda}:{lib}"
    nvcc.write("a.cu", "__global__ void k() {}")
    nvcc.write(
        "b.sh",
        'nvcc --version && $CUDAHOSTCXX --version && [[ "$LD_LIBRARY_PATH" != *other-cuda* ]]',
    )
    nvcc.write("c.cu", USES_RUNTIME)
    assert nvcc.outcomes() == ["pass"] * 3


@pytest.mark.parametrize("severity", ["Warning: ", "WARNING: ", "ERROR: ", "Error: "])
def test_a_race_of_any_severity_is_a_finding(nvrtc, severity):
    race = f"========= {severity}Race reported between Write access at k+0x70"
    body = (
        f'[ "$1" != --tool=racecheck ] || echo "{race}"\necho "========= ERROR SUMMARY: 0 errors"'
    )
    fake_program(nvrtc, "compute-sanitizer", body)
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    assert nvrtc.json("explain", "a", status=None)["undefined_behaviour"]
