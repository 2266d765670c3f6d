"""Whose doing it is that something is not there: the version's, the machine's or the install's."""

import shlex

import pytest
from conftest import HAS_CONDA
from harness import outcome

RTC = "// probe.compiler: nvrtc\n"


def kinds(lab, *args):
    cells = lab.cells(*args)
    return {cell["probe"]: "missing" if cell["missing"] else outcome(cell) for cell in cells}


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_what_a_toolkit_lacks(lab, toolkits, compiler):
    lab.use(*toolkits.get(compiler, "13.2.51"))
    cases = {
        "dropped-header": ("#include <cub/iterator/tex_ref_input_iterator.cuh>", "missing"),
        "dropped-target": ("// probe.flags: -arch=sm_70\nint x;", "missing"),
        "unknown-option": ("// probe.flags: --no-such-flag\nint x;", "missing"),
        "not-fetched": ("#include <cutensor.h>", "skip"),
        "not-fetched-symptom": ("// probe.symptom: cutensor\n#include <cutensor.h>", "skip"),
        "packaged-apart": ("#include <cuda_profiler_api.h>", "skip"),
        "nobodys-header": ("#include <no_such_library.h>", "skip"),
        "our-target": ("// probe.requires: sm<=70\nint x;", "skip"),
        "sought": ("// probe.symptom: gone\\.cuh\n#include <cub/gone.cuh>", "compile-error"),
    }
    for name, (source, _) in cases.items():
        lab.write(f"{name}.cu", f"// probe.compiler: {compiler}\n{source}\n")
    assert kinds(lab) == {name: wanted for name, (_, wanted) in cases.items()}
    assert kinds(lab, "sought", "--arch", "sm_70") == {"sought": "missing"}
    assert "lacks cuTENSOR" in lab.cells("not-fetched")[0]["reason"]


@pytest.mark.skipif(not HAS_CONDA, reason="from pip, this NVRTC gets all its headers")
def test_headers_that_an_nvrtc_comes_without(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "13.3.33"))
    lab.write("crt.cu", RTC + "#include <crt/mma.h>")
    lab.write("runtime.cu", RTC + "#include <cuda_runtime_api.h>")
    assert kinds(lab) == {"crt": "skip", "runtime": "skip"}


def test_libraries_and_host_compilers(nvcc):
    calls = 'extern "C" int cufftGone();\nint main() { return cufftGone(); }'
    nvcc.write("library.cu", "// probe.flags: -lcutensor\nint main() {}")
    nvcc.write("unlinked.cu", calls)
    nvcc.write("too-new.cu", "// probe.flags: -Xcompiler=-U__GNUC__,-D__GNUC__=99\nint x;")
    assert kinds(nvcc) == {"library": "skip", "unlinked": "skip", "too-new": "skip"}
    assert "host compiler" in nvcc.cells("too-new")[0]["reason"]


def test_what_a_script_cannot_find(lab):
    def says(text, status=1):
        return f"echo {shlex.quote(text)}; exit {status}"

    loader = "./a: error while loading shared libraries: {}: cannot open shared object file"
    cases = {
        "module": ("python3 -c 'import no_such_package'", "missing"),
        "name": ("python3 -c 'from os import no_such_name'", "missing"),
        "header": ("echo '#include <lib/gone.h>' | gcc -E -", "missing"),
        "library": (says(loader.format("libmine.so.2"), 127), "missing"),
        "symbol": (says("./a: symbol lookup error: ./a: undefined symbol: mine", 127), "missing"),
        "target": (says("nvcc fatal   : Unsupported gpu architecture 'compute_70'"), "missing"),
        "control": ("# probe.control: false\nfalse", "missing"),
        "control-skips": ("# probe.control: exit 125\nfalse", "skip"),
        "asks": ("python3 -c 'import no_such_package' || exit 125", "skip"),
        "driver": (says(loader.format("libcuda.so.1"), 127), "skip"),
        "driver-call": (says("./a: symbol lookup error: a: undefined symbol: cuNew", 127), "skip"),
        "cublas": (says(loader.format("libcublas.so.13"), 127), "skip"),
        "glibc": (says("./a: /lib/libc.so.6: version `GLIBC_2.99' not found"), "skip"),
        "gcc": (says("host_config.h:143:2: error: #error -- unsupported GNU version!"), "skip"),
        "ran-anyway": (says("ModuleNotFoundError: extra\nCUDA error 700"), "cuda-error"),
        "sought": ("# probe.symptom: No module\npython3 -c 'import no_such_package'", "exit"),
    }
    lab.axis([1])
    for name, (body, _) in cases.items():
        lab.script(body, f"{name}.sh")
    assert kinds(lab) == {name: wanted for name, (_, wanted) in cases.items()}


def test_a_script_that_compiles_with_an_incomplete_toolkit(nvcc):
    for name, header in {"dropped": "cub/gone.cuh", "not-fetched": "cutensor.h"}.items():
        nvcc.write(f"{name}.sh", f"echo '#include <{header}>' > a.cu; nvcc -c a.cu\n")
    assert kinds(nvcc) == {"dropped": "missing", "not-fetched": "skip"}
