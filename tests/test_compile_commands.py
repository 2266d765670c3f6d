"""A probe from a project's compilation database."""

import json
import subprocess

import pytest

SOURCE = """#include "beside.h"
#include <api.h>
static_assert(LEVEL == 3 && sizeof(NAME) == 4 && __CUDACC_RELAXED_CONSTEXPR__, "a flag was lost");
__global__ void k(int *out) { *out = FROM_API + BESIDE; }
"""


@pytest.fixture
def project(nvcc):
    root = nvcc.root / "my project"
    for name, text in {
        "src/k.cu": SOURCE,
        "src/beside.h": "#define BESIDE 1\n",
        "inc lude/api.h": "#define FROM_API 2\n",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_from_a_real_cmake_build(nvcc, project, toolkits):
    (toolkit,) = toolkits.get("nvcc", "13.2.51")
    (project / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.18)
        project(p CXX CUDA)
        add_library(p OBJECT src/k.cu)
        target_include_directories(p PRIVATE "inc lude" ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
        target_compile_definitions(p PRIVATE LEVEL=3 "NAME=\\"a b\\"")
        target_compile_options(p PRIVATE --expt-relaxed-constexpr)"""
    )
    settings = [f"CUDA_COMPILER={toolkit}/bin/nvcc", "CUDA_ARCHITECTURES=90"]
    settings += ["EXPORT_COMPILE_COMMANDS=ON", "CUDA_COMPILER_WORKS=ON"]
    command = ["cmake", "-S", project, "-B", project / "build"]
    subprocess.run(command + [f"-DCMAKE_{each}" for each in settings], check=True)
    nvcc.run("new", "k", "--from", project / "build/compile_commands.json", project / "src/k.cu")
    assert str(toolkit) not in (nvcc.probes / "k.cu").read_text()
    nvcc.use(*toolkits.get("nvcc", "13.0.88"))
    (cell,) = nvcc.cells()
    assert (cell["outcome"], cell["reason"]) == ("pass", None) and "90" in cell["arch"]
    (project / "inc lude/api.h").write_text("#error edited\n")
    assert nvcc.outcomes() == ["compile-error"]


def test_arguments_relative_paths_and_refusals(nvcc, project):
    flags = [
        "-I",
        "inc lude",
        "-DLEVEL=3",
        '-DNAME="a b"',
        "--expt-relaxed-constexpr",
        "-MD",
        "-MF",
        "k.d",
    ]
    compilers = {"src/k.cu": ["ccache", "/gone/bin/nvcc", *flags], "src/h.cpp": ["g++"]}
    entries = [
        {"directory": str(project), "file": file, "arguments": [*words, "-c", file, "-o", "k.o"]}
        for file, words in compilers.items()
    ]
    database = project / "compile_commands.json"
    database.write_text("\ufeff" + json.dumps(entries, indent=1), newline="\r\n")
    nvcc.run("new", "k", "--from", database, "k.cu")
    assert nvcc.outcomes() == ["pass"]
    assert "already" in nvcc.refusal("new", "k", "--from", database, "k.cu")
    assert "does not run nvcc" in nvcc.refusal("new", "h", "--from", database, "h.cpp")
    assert "no command for" in nvcc.refusal("new", "h", "--from", database, "other.cu")
    assert "not a compilation database" in nvcc.refusal(
        "new", "h", "--from", project / "src/k.cu", "k.cu"
    )


def test_a_file_that_is_built_for_several_targets(lab):
    (lab.root / "k.cu").write_text("int x;\n")
    command = "nvcc -D{0} -MD -MT {0}/k.cu.o -MF {0}/k.cu.o.d -x cu -c k.cu -o {0}/k.cu.o"
    entries = [
        {"directory": str(lab.root), "file": "k.cu", "command": command.format(target)}
        for target in ("shared", "static")
    ]
    (lab.root / "db.json").write_text(json.dumps(entries))
    said = lab.run("new", "a", "--from", "db.json", "k.cu").stdout
    assert "Took entry 1 of the 2" in said and "2  static/k.cu.o" in said
    lab.run("new", "b", "--from", "db.json", "k.cu", "--entry", "2")
    flags = [probe["variants"][0]["flags"][2:] for probe in lab.json("list", "probes")["probes"]]
    assert flags == [["-Dshared", "-c"], ["-Dstatic", "-c"]]
    assert "no entry 3" in lab.refusal("new", "c", "--from", "db.json", "k.cu", "--entry", "3")
