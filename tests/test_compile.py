"""Compiling with real toolkits: the cache, the controls and the caps."""

import pytest
from conftest import HAS_CONDA
from harness import KERNEL, Lab, answer

RTC = "// probe.compiler: nvrtc\n"
MINOR = "__CUDACC_VER_MINOR__"


@pytest.fixture(params=["nvrtc", "nvcc"])
def either(request, lab, toolkits):
    lab.use(*toolkits.get(request.param, "13.2.51"))
    lab.head = f"// probe.compiler: {request.param}\n"
    return lab


def test_a_second_sweep_compiles_nothing(nvrtc, toolkits):
    nvrtc.env["CUBISECT_TOOLKITS"] += f":{toolkits.get('nvcc', '13.2.51')[0]}"
    nvrtc.write("edge.cu", f"{RTC}static_assert({MINOR} < 4);")
    nvrtc.write("kernel.cu", KERNEL + " {}")
    nvrtc.write("program.cu", "int main() {}")
    nvrtc.write("skipped.cu", "// probe.flags: -arch=sm_30\nint x;")
    nvrtc.write("unit.cu", "syntax error")
    first = nvrtc.json("sweep")
    trials = nvrtc.trial_count()
    for path in nvrtc.probes.iterdir():
        path.touch()
    second = nvrtc.json("sweep")
    assert (first["compiles"] > 0, second["compiles"]) == (True, 0)
    assert [c["outcome"] for c in first["cells"]] == [c["outcome"] for c in second["cells"]]
    assert nvrtc.trial_count() == trials + 1  # the program ran again; a cache hit is no trial


def test_the_cache_sees_every_file_read_or_sought(either):
    # Through a macro, so that only watching the compiler can tell what it includes.
    flags = "// probe.flags: -I../first -I../second\n"
    either.write("a.cu", either.head + flags + "#define H <v.h>\n#include H\nstatic_assert(V);")
    either.write("../second/v.h", "#define V 1")
    assert either.outcomes() == ["pass"]
    either.write("../second/v.h", "#define V 0")
    assert either.outcomes() == ["compile-error"]
    assert either.verdict("a")["status"] == "bad"
    either.write("../first/v.h", "#define V 2")
    assert either.outcomes() == ["pass"]
    assert either.json("sweep")["compiles"] == 0


def test_flags_are_passed_as_typed_and_make_a_row(either):
    either.write("my repro.cu", either.head + "static_assert(sizeof(WORD) == 4);")
    assert either.outcomes("--flags", "'-DWORD=unsigned int'") == ["pass"]
    assert either.outcomes("--flags", "-DWORD=char") == ["compile-error"]
    assert either.verdict("my repro")["status"] == "bad"
    assert either.verdict("my repro", "--flags", '"-DWORD=unsigned int"')["status"] == "good"


def test_what_the_environment_lacks_is_a_skip(either):
    either.write("arch.cu", either.head + "// probe.flags: -arch=sm_35\nint x;")
    either.write("flag.cu", either.head + "// probe.flags: --no-such-flag\nint x;")
    either.write("header.cu", either.head + "#include <cublas_v2.h>")
    assert either.outcomes() == ["skip"] * 3


def test_a_default_target_too_old_for_the_code_is_a_skip(either):
    either.write("a.cu", either.head + '__global__ void k() { asm("griddepcontrol.wait;"); }')
    assert either.outcomes() == ["skip"]
    assert either.outcomes("--arch", "sm_90") == ["pass"]
    assert either.outcomes("--flags=-arch=sm_80") == ["compile-error"]


def test_source_quoted_in_a_compile_error_is_not_the_symptom(either):
    body = f'{KERNEL} {{\n  printf("lanes disagree", undeclared);\n}}'
    either.write("a.cu", either.head + body)
    assert either.outcomes("--symptom", "lanes disagree") == ["compile-error"]
    assert either.verdict("a")["failed_differently"] == ["13.2.51"]
    either.run("sweep", "--symptom", "undeclared")
    assert either.verdict("a")["status"] == "bad"


def test_limits(either):
    body = "__global__ void k(float *x) { x[threadIdx.x] *= 2; }"
    either.write("a.cu", f"{either.head}// probe.limit: registers<=64 spills<=0\n{body}")
    either.write("b.cu", f"{either.head}// probe.limit: registers<=2\n{body}")
    either.write("c.cu", f"{either.head}// probe.limit: compile-seconds<=0.001\n{body}")
    cells = either.cells()
    assert [cell["kind"] for cell in cells] == [None, "limit", "limit"]
    assert 2 < cells[0]["metrics"]["registers"] == cells[1]["metrics"]["registers"]


def test_paths_with_spaces(tmp_path, toolkits):
    lab = Lab(tmp_path / "a quiet place é", toolkits.lab.home)
    lab.use(*toolkits.get("nvrtc", "12.2.140"), *toolkits.get("nvcc", "13.2.51"))
    lab.write("-a b.cu", "#include <cubisect.h>\nint x;")
    lab.write("c d.cu", RTC + "#include <cubisect.h>")
    lab.write("e f.cu", "int main() {}")
    assert lab.outcomes() == ["pass"] * 3
    assert lab.json("sweep")["compiles"] == 0


def test_a_damaged_cache_is_rebuilt(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("k.cu", KERNEL + " {}")
    nvrtc.run("sweep")
    for kind in ("objects", "entries"):
        for path in (nvrtc.home / "cache" / kind).glob("*/*"):
            path.write_bytes(path.read_bytes().replace(b"p", b"q"))
        report = nvrtc.json("sweep")
        assert report["compiles"] >= 3
        assert [cell["outcome"] for cell in report["cells"]] == ["pass"] * 3


def test_timeouts_and_running_out_of_memory_are_never_replayed(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.2.140"))
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    source = f"{RTC}#define M0 x[*x]++;\n{doubling}__global__ void k(int *x) {{ M40 }}"
    lab.write("slow.cu", "// probe.timeout: 1.5\n" + source)
    for _ in range(2):
        report = lab.json("sweep")
        assert (report["cells"][0]["kind"], report["cached"]) == ("timeout", 0)
    lab.write("slow.cu", source)
    lab.configure("[cubisect]\ncompile-memory-mib = 250")
    for _ in range(2):
        report = lab.json("sweep")
        assert (report["cells"][0]["kind"], report["cached"]) == ("out-of-memory", 0)


def test_the_users_compiler_variables_do_not_reach_nvcc(nvcc):
    nvcc.env |= {"NVCC_APPEND_FLAGS": "-DLEAKED", "NVCC_PREPEND_FLAGS": "-DLEAKED"}
    nvcc.write("a.cu", "#ifdef LEAKED\n#error\n#endif")
    assert nvcc.outcomes() == ["pass"]
    (trial,) = nvcc.json("show", "a")["trials"]
    assert "code=sm_80" in trial["command"]
    assert {"nvcc", "cicc", "ptxas", "cc1plus"} <= {p.split("/")[-1] for p in trial["loaded"]}


def test_each_nvrtc_loads_its_own_builtins(lab, toolkits):
    first, second = toolkits.get("nvrtc", "12.8.61", "12.8.93")
    lab.use(first, second)
    lab.env["LD_LIBRARY_PATH"] = str(second / "lib")
    lab.write("a.cu", f"{RTC}static_assert(__CUDACC_VER_BUILD__ == 61);")
    assert lab.outcomes() == ["pass", "compile-error"]
    loaded = lab.json("show", "a", "12.8.61")["trials"][0]["loaded"]
    assert len(loaded) == 2 and all(path.startswith(str(first)) for path in loaded)


def test_programs_without_cuda_run_without_a_gpu(nvcc):
    nvcc.write("crash.cu", "#include <stdlib.h>\nint main() { abort(); }")
    nvcc.write("exit.cu", "int main() { return 125; }")
    nvcc.write("hidden.cu", "#ifdef STANDALONE\nint main() {}\n#endif")
    nvcc.write("says.cu", '#include <cstdio>\nint main() { puts("unspecified launch failure"); }')
    assert nvcc.outcomes() == ["crash", "exit", "skip", "cuda-error"]


def test_a_repro_that_calls_the_driver_needs_no_flags(nvcc):
    nvcc.write("driver.cu", "#include <cuda.h>\nint main() { return cuInit(0); }")
    nvcc.write("library.cu", 'extern "C" int cublasInit();\nint main() { return cublasInit(); }')
    assert nvcc.outcomes() == ["waiting" if HAS_CONDA else "skip", "skip"]  # wheels have no stub


def test_ptx_newer_than_the_assembler_is_a_skip(nvcc):
    nvcc.write("new.ptx", ".version 99.0\n.target sm_80\n.address_size 64\n.future;")
    nvcc.write("own-target.ptx", ".version 8.0\n.target sm_90a\n.address_size 64\n")
    nvcc.write("wrong.ptx", ".version 8.0\n.target sm_80\n.address_size 64\nnonsense;")
    assert nvcc.outcomes() == ["skip", "pass", "compile-error"]


def test_the_default_target_is_the_lowest_allowed(nvrtc):
    nvrtc.write("a.cu", f"{RTC}// probe.requires: sm>=90 toolkit>=12.4.1\n__device__ int x;")
    cells = [(cell["arch"], cell["outcome"]) for cell in nvrtc.cells()]
    assert cells == [("sm_90", "skip"), ("sm_90", "pass"), ("sm_90", "pass")]
    assert nvrtc.outcomes("--arch", "86") == ["skip"] * 3


def test_an_axis_of_headers(nvrtc):
    builds = nvrtc.axis([1, 2])
    for version in (1, 2):
        (builds / f"{version}/lib.h").write_text(f"#define LIB {version}")
    nvrtc.write("a.cu", f"{RTC}// probe.uses: lib\n#include <lib.h>\nstatic_assert(LIB < 2);")
    nvrtc.run("sweep")
    verdict = nvrtc.verdict("a", "--axis", "lib")
    assert (verdict["first_bad"], verdict["held"]["toolkit"]) == ("2", "12.6.85")


def test_known_releases_are_named_as_untested(nvrtc):
    nvrtc.write("a.cu", f"{RTC}static_assert({MINOR} < 4);")
    nvrtc.run("sweep")
    verdict = nvrtc.verdict("a")
    assert answer(verdict) == ("regressed", "12.2.140", "12.4.127", None)
    assert verdict["untested"] == ["12.3.52", "12.3.103", "12.3.107", "12.4.99"]


def test_sides_built_for_different_targets_are_not_compared(nvrtc):
    nvrtc.write("a.cu", f"{RTC}#if __CUDA_ARCH__ == 900\n#error\n#endif")
    nvrtc.run("sweep", "--at", "toolkit=12.2", "--arch", "sm_80")
    nvrtc.run("sweep", "--at", "toolkit=12.6", "--arch", "sm_90")
    verdicts = nvrtc.json("first-bad", "a", status=3)["verdicts"]
    assert [verdict["doubt"] for verdict in verdicts] == ["unlike-conditions"] * 2


def test_a_source_compiled_as_plain_cxx_shows_its_own_error(nvcc):
    flags = "// probe.flags: -c -x c++\n"
    nvcc.write("a.cu", f"{flags}int x = undeclared;")
    nvcc.write("b.cu", f"{flags}#include <cuda/std/array>\ncuda::std::array<void, 1> y;")
    cells = nvcc.cells()
    assert {cell["kind"] for cell in cells} == {"compile-error"}
    assert "undeclared" in cells[0]["reason"]
    assert cells[-1]["reason"].startswith(("cuda/std/", "cccl/cuda/std/"))
