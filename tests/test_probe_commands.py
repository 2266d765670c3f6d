"""From a probe's text to the commands that build and run it."""

import pytest
from harness import KERNEL, outcome
from test_report import reproduce

ARGUMENTS = """#include <stdlib.h>
#include <string.h>
int main(int n, char **v) {
  const char *mode = getenv("LC_ALL");
  return !(LEVEL == 2 && n == 3 && !strcmp(v[2], "b c") && mode && !strcmp(mode, "POSIX"));
}
"""


def only(lab):
    (probe,) = lab.json("list", "probes")["probes"]
    return probe


def by_name(lab, *args):
    return {cell["probe"]: cell for cell in lab.cells(*args)}


@pytest.mark.parametrize(
    "head",
    [
        "// probe.flags: $ nvcc -O2 -DA p.cu -o p && ./p",
        "// probe.flags: /usr/local/cuda/bin/nvcc -o p -O2 old-name.cu -DA -run",
        "// probe.flags: nvcc -O2 \\\n//   -I/opt/cuda-12.4/include \\\n//   -DA ./p.cu; ./a.out",
        "// probe.flags: nvcc -O2 \\ -DA -L $CUDA_HOME/lib64 p.cu ./a.out",
        "// probe.flags: -O2\u00a0-DA",
        '// probe.flags: "-O2 -DA"',
        "// probe.flags: -O2 -MMD -MT dir/p.cu.o -MF dir/p.d -DA",
        "/*\n  probe.flags: -O2 \\\n    -DA */",
        "/*! probe.flags: -O2\n probe.flags: -DA\n probe.note: prose\n*/",
        "#include <stdio.h> // probe.flags: -O2 -DA",
        "// probe.flags: -O2 -DA\nint x = 1 ?\n  probe.flags : 0;\n// // probe.flags: -DOFF",
    ],
    ids=[
        "prompt",
        "renamed",
        "continued",
        "joined",
        "non-breaking",
        "quoted",
        "dependency-files",
        "block",
        "prose",
        "after-code",
        "not-directives",
    ],
)
def test_flags_as_people_paste_them(lab, head):
    lab.write("p.cu", f"{head}\nint main() {{}}\n".encode())
    assert only(lab)["variants"][0]["flags"] == ["-O2", "-DA"]


def test_directives_in_a_docstring(lab):
    lab.write(
        "p.py",
        '"""probe.title: first\n\n  probe.flags: -o x"""\nprobe.flags: int\n'
        "'''probe.link: there'''\n",
    )
    probe = only(lab)
    assert (probe["title"], probe["link"]) == ("first", "there")
    assert probe["variants"][0]["flags"] == ["-o", "x"]


def test_a_pasted_command_line_runs_its_program(nvcc):
    nvcc.write("p.c", ARGUMENTS)
    line = "$ nvcc -DLEVEL=2 \\\n  p.c -o p\n$ LC_ALL=POSIX ./p a 'b c'"
    assert nvcc.outcomes("--flags", line) == ["pass"]
    assert nvcc.outcomes("--flags", line, "--args", "a b") == ["exit"]
    assert nvcc.outcomes("--flags", line, "--env", "LC_ALL=C") == ["exit"]
    head = "// probe.flags: nvcc -DLEVEL=2 p.c && LC_ALL=POSIX ./a.out 1\n// probe.args: a 'b c'\n"
    nvcc.write("p.c", head + ARGUMENTS)
    assert nvcc.outcomes() == ["pass"]


def test_arguments_and_environment_of_a_script(lab):
    lab.axis([1])
    lab.write("data.bin", "7")
    head = "# probe.args: data.bin\n# probe.env: N=7 LC_ALL=POSIX PATH=/opt/x:$PATH"
    body = '[ "$(cat $1)" = $N ] && [ $LC_ALL = POSIX ] && [[ $PATH == /opt/x:/* ]]'
    lab.script(body, directives=head)
    assert lab.outcomes() == ["pass"]
    assert lab.outcomes("--env", "N=8") == ["exit"]
    assert lab.outcomes("--args", "/dev/null") == ["exit"]
    lab.write("data.bin", "8")
    assert lab.outcomes() == ["exit"]
    assert lab.sql("SELECT count(*) FROM probe_rows") == [(4,)]


@pytest.mark.parametrize("quotes", ['""', "''", "\u201c\u201d"], ids=["double", "single", "curly"])
def test_a_symptom_in_quotes(lab, quotes):
    lab.axis([1])
    lab.script("echo totals differ by 2", directives=f"# probe.symptom: {'differ by'.join(quotes)}")
    assert [cell["outcome"] for cell in lab.cells()] == ["fail"]


@pytest.mark.parametrize(
    ("header", "source", "form"),
    [
        ("#ifndef H\n#define H\nint main() {}\n#endif", "", "program"),
        ("#define TEST(body) \\\n int main() body", "TEST({})", "program"),
        ("#define TEST(body) \\\n int main() body", "", "compile"),
        ("#ifdef SELF_TEST\nint main() {}\n#endif", "", "compile"),
        ("#ifdef SELF_TEST\nint main() {}\n#endif", "#define SELF_TEST", "program"),
        ("#if defined(SELF_TEST)\nint main() {}\n#endif", "// probe.flags: -DSELF_TEST", "program"),
        (KERNEL + " {}", "", "kernel"),
        ("#ifndef __CUDACC_RTC__\nint main() {}\n#endif", KERNEL + " {}", "kernel"),
    ],
    ids=["guarded", "macro", "unused", "off", "on", "on-by-flag", "kernel", "kernel-first"],
)
def test_main_or_the_kernel_in_a_header(lab, header, source, form):
    lab.write("p/probe.cu", f'{source}\n#include "h.h"\n')
    lab.write("p/h.h", header + "\n")
    lab.write("p/unrelated.cu", "int main() {}")
    assert only(lab)["form"] == form


def test_a_main_that_only_the_compiler_sees_is_no_pass(nvcc):
    code = "#define JOIN(a, b) a##b\nint JOIN(ma, in)() { return 1; }\n"
    nvcc.write("p.cpp", code)
    (cell,) = nvcc.cells()
    assert cell["outcome"] == "skip" and "probe.stage: run" in cell["reason"]
    nvcc.write("p.cpp", "// probe.stage: run\n" + code)
    assert nvcc.outcomes() == ["exit"]


def test_each_language_is_compiled_as_itself(nvcc):
    nvcc.write("a.c", "// probe.flags: -std=c99\nint *class = (void *)0;\n")
    nvcc.write("b.cc", "#ifdef __CUDACC__\n#error\n#endif\ntemplate <class T> T t;\n")
    nvcc.write("c.cpp", "__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }\n")
    nvcc.write("d.cpp", '#include "k.cuh"\n')
    nvcc.write("k.cuh", "__global__ void k() {}\n")
    assert nvcc.outcomes() == ["pass"] * 4


def test_targets_that_the_code_or_the_flags_need(nvcc):
    nvcc.write("lto.cu", "// probe.flags: -dlto -rdc=true\n__device__ int f() { return 1; }\n")
    nvcc.write("regs.cu", '__global__ void k() { asm("wgmma.commit_group.sync.aligned;"); }\n')
    guarded = "#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#error reached\n#endif\n"
    nvcc.write("guarded.cu", guarded)
    assert nvcc.outcomes("--arch", "sm_90") == ["compile-error", "pass", "pass"]
    assert nvcc.outcomes("regs") == ["pass"]
    for other in ("sm_80", "sm_100"):
        assert nvcc.outcomes("regs", "--arch", other) == ["skip"]


def test_ptx_is_tried_with_a_version_that_ptxas_knows(lab, toolkits):
    if "12.4.131" not in toolkits.versions("nvcc"):
        pytest.skip("needs nvcc 12, from conda")
    lab.use(*toolkits.get("nvcc", "12.4.131"))
    head = ".version 9.0\n.target sm_90\n.address_size 64\n"
    lab.write("plain.ptx", head + ".entry k() { ret; }\n")
    lab.write("newer.ptx", head + ".entry k() { .reg .b64 a; add.f32x2 a, a, a; }\n")
    cells = by_name(lab)
    assert cells["plain"]["outcome"] == "pass"
    assert cells["newer"]["outcome"] == "skip" and "only up to 8.4" in cells["newer"]["reason"]
    assert "lowered to 8.4" in lab.json("show", "plain", "12.4")["trials"][0]["command"]


def test_probes_that_must_not_compile(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.6.85"))
    probes = {
        "rejected": ("", "int x = y;"),
        "as-wanted": (": too small", 'static_assert(sizeof(int) > 4, "too small");'),
        "accepted": ("", "__device__ int x;"),
        "other-error": (": too small", 'static_assert(oops, "too " "small"); // too small'),
        "no-header": ("", '#include "gone.h"'),
        "bad-flag": ("\n// probe.flags: --no-such-flag", "int x = y;"),
    }
    for name, (value, code) in probes.items():
        lab.write(
            f"{name}.cu", f"// probe.compiler: nvrtc\n// probe.must-not-compile{value}\n{code}\n"
        )
    for _ in ("compiled", "from the cache"):
        cells = by_name(lab)
        assert {name: cell["outcome"] for name, cell in cells.items()} == {
            "rejected": "pass",
            "as-wanted": "pass",
            "accepted": "fail",
            "other-error": "fail",
            "no-header": "skip",
            "bad-flag": "skip",
        }
    assert outcome(cells["accepted"]) == "wrong-result"
    assert "has no symptom" in lab.refusal("sweep", "rejected", "--symptom", "x")


def test_a_report_lowers_the_ptx_version_too(nvcc, toolkits):
    head = "// probe.limit: registers<=1\n.version 99.0\n.target sm_80\n.address_size 64\n"
    nvcc.write("p.ptx", head + ".entry k() { ret; }\n")
    done = reproduce(nvcc, nvcc.run("report", "p").stdout, *toolkits.get("nvcc", "13.2.51"))
    assert done.returncode == 0 and "registers" in done.stderr, done.stderr
