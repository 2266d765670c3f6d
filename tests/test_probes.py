"""Reading probes: forms, directives, and files as people really save them."""

import random

import pytest
from harness import KERNEL

PTX = ".version 7.0\n.target sm_80\n.address_size 64\n"


def listed(lab):
    return {probe["name"]: probe for probe in lab.json("list", "probes")["probes"]}


@pytest.mark.parametrize(
    ("name", "text", "form", "compiler", "gpu"),
    [
        ("a.cu", "__global__ void k() {}\nint main() { k<<<1,1>>>(); }", "program", "nvcc", True),
        ("a.cu", "#include <vector>\nauto main() -> int {}", "program", "nvcc", False),
        ("a.cu", "#include <thrust/sort.h>\nint\nmain (void) {}", "program", "nvcc", True),
        ("a.cu", KERNEL + " {}", "kernel", "nvrtc", True),
        (
            "a.cu",
            'extern "C" {\n__global__ void probe(int *o, int *i) {}}',
            "kernel",
            "nvrtc",
            True,
        ),
        ("a.CU", '// int main()\nconst char *s = "int main()";', "compile", "nvcc", False),
        ("a.cu", 'auto s = R"x(\n" int main() )x"; /* int main( */', "compile", "nvcc", False),
        ("a.cu", "__global__ void probe(float x) {}", "compile", "nvcc", False),
        ("a.cu", "// probe.flags: -c\n__global__ void k();int main() {}", "program", "nvcc", False),
        ("a.cu", f"// probe.stage: compile\n{KERNEL} {{}}", "kernel", "nvrtc", False),
        ("a.ptx", PTX + ".entry other() { ret; }", "compile", "ptxas", False),
        ("a.ptx", PTX + ".entry probe(.param .u64 a, .param .u64 b) {}", "kernel", "ptxas", True),
        ("a.cpp", "int main() {}", "program", "nvcc", False),
        ("a.cu", "#include <benchmark/benchmark.h>\nBENCHMARK_MAIN();", "program", "nvcc", True),
        ("a.cu", "// probe.flags: -lgtest_main\n#include <gtest/gtest.h>", "program", "nvcc", True),
        ("a.cu", f"// probe.flags: nvcc -O2 a.cu\n{KERNEL} {{}}", "kernel", "nvcc", True),
        (
            "a.cu",
            "// probe.must-not-compile\nint main() { k<<<1,1>>>(); }",
            "program",
            "nvcc",
            False,
        ),
        ("a.sh", "cat <<EOF\n```\nit\u2019s\nEOF\necho \u201chi\u201d", "script", None, False),
        ("a.py", "# probe.py: a repro\n# probe.run()\npass", "script", None, False),
        ("a/probe.sh", "# probe.requires: gpu\ntrue", "script", None, True),
    ],
)
def test_forms(lab, name, text, form, compiler, gpu):
    lab.write(name, text)
    probe = listed(lab)["a"]
    assert (probe["form"], probe["compiler"]) == (form, compiler)
    assert probe["variants"][0]["needs_gpu"] == gpu


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("probe.flgas: -G", "did you mean 'flags'?"),
        ("probe.flags -G", "put a colon"),
        ("probe.flags: -DX='a", "quote that is not closed"),
        ("probe.flags: -o repro", "remove '-o'"),
        ("probe.flags: \u2013G", "plain '-'"),
        ("probe.flags: -O3 ./bad.cu", "remove './bad.cu'"),
        ("probe.compiler: nvrct", "did you mean 'nvrtc'?"),
        ("probe.compiler: ptxas", "takes a .ptx file"),
        ("probe.variant: -G", "starts with its name"),
        ("probe.stage: link", "compile, run"),
        ("probe.launch: block=0", "from 1 to"),
        ("probe.launch: blocks=2", "did you mean 'block'?"),
        ("probe.requires: sm=>90", "like sm>=90"),
        ("probe.requires: sm>=9.0", "like sm>=90"),
        ("probe.requires: tolkit>=12", "did you mean 'toolkit'?"),
        ("probe.symptom: (unclosed", "not a regular expression"),
        ("probe.symptom: error|", "matches even empty output"),
        ("probe.control: true", "for scripts"),
        ("probe.limit: register<=16", "did you mean 'registers'?"),
        ("probe.limit: registers>16", "like registers<=16"),
        ("probe.timeout: soon", "number of seconds"),
        ("probe.trials: 0", "from 1 to"),
        ("probe.args: 5", "for programs and scripts"),
        ("probe.env: A", "write it like"),
        ("probe.env: CUDA_HOME=/opt/cuda", "chooses the versions"),
        ("probe.flags: nvcc bad.cu && ./a.out | grep x", "needs a shell"),
        ("probe.flags: nvcc -I$INC bad.cu", "needs a shell"),
        ("probe.flags: nvcc bad.cu && compute-sanitizer ./a.out", "not to the program"),
        ("probe.flags: nvcc bad.cu -o a && ./b", "not to the program"),
        ("probe.flags: nvcc --version", "nothing is compiled"),
        ("probe.flags: nvcc -dc bad.cu && nvcc bad.o && ./a.out", "one compile and one run"),
        ("probe.flags: g++ bad.cu", "neither a flag nor nvcc"),
        ("probe.flags: -DS=\u201ca\u201d", "typographic quote"),
        ("probe.flags: -dlto", "add a main"),
        ("probe.must-not-compile: (", "not a regular expression"),
        ("probe.title: again", "already given on line 1"),
    ],
)
def test_a_bad_directive_names_file_line_and_mend(lab, line, mend):
    lab.write("bad.cu", f"// probe.title: t\n\n// {line}\n{KERNEL} {{}}")
    message = lab.refusal("list", "probes")
    assert message.startswith("probes/bad.cu:3: ")
    assert mend in message


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("\n__global__ void probe(unsigned *o, const unsigned *i) {}", ":2: to be launched"),
        ('\nextern "C" __global__ void probe(unsigned *o) {}', ":2: to be launched"),
        ("int x;".encode("utf-16"), "save it as UTF-8"),
        (" \n", "empty"),
        ("\n```c++\nint x;\n```", ":2: this is a Markdown fence"),
        ("// a\u00a0b\nint\u00a0x;", ":2: this line has a non-breaking"),
        ("\n__global__ void k(unsigned *o) { CUBISECT_CHECK(o, 0); }", ":2: nothing runs these"),
        ("/*\n probe.flags -DBUG\n*/ int x;", ":2: put a colon"),
        (
            "__device__ void f(unsigned *o) { CUBISECT_CHECK(o, 0); }\nint main() {}",
            ":1: nothing runs",
        ),
        ("void test() { CUBISECT_REQUIRE(0); }", ":1: nothing runs these"),
        (
            "__global__ void __launch_bounds__(32) k(unsigned *o) { { CUBISECT_CHECK(o, 0); } }\n"
            "int main() {}",
            "the kernel k has checks, but is never launched",
        ),
        (
            f"{KERNEL} {{}}\n__global__ void second(unsigned *o) {{ CUBISECT_CHECK(o, 0); }}",
            "the kernel second has checks",
        ),
    ],
)
def test_code_that_would_be_misread_is_refused(lab, text, mend):
    lab.write("bad.cu", text)
    assert mend in lab.refusal("list", "probes")


def test_the_other_probes_still_run(lab):
    lab.axis([1])
    lab.script("true", "good.sh")
    lab.script("true", "bad.sh", "# probe.trails: 2")
    done = lab.run("sweep", status=2)
    assert "bad.sh:2:" in done.stderr
    assert lab.verdict("good")["status"] == "good"


def test_a_script_that_would_miss_its_neighbour(lab):
    lab.write("common.sh", "check() { false; }")
    lab.write("a.sh", '\n. "$(dirname "$0")/common.sh"\ncheck\necho done')
    assert "a.sh:2: a script runs without the files beside it" in lab.refusal("list", "probes")


def test_two_probes_with_one_name(lab):
    lab.write("a.sh", "true")
    lab.write("a.py", "pass")
    assert "rename one" in lab.refusal("list", "probes")


def test_litter_is_ignored(lab):
    for name in ("a.cu", ".a.cu.swp", "a.cu~", "#a.cu#", ".#a.cu", "notes.txt", "dir/x.h"):
        lab.write(name, "int x;")
    assert list(listed(lab)) == ["a"]


def test_directives_as_people_type_them(lab):
    lab.write(
        "a.cu",
        b"\xef\xbb\xbf  //\tPROBE.Title :  caf\xe9  \r\n/* probe.flags: -DA='x y' */\r\n"
        b"//probe.FLAGS:-DB\r\n// probe.Compiler: NVRTC \r\n// probe.variant: dbg  -G\r\n"
        b"// probe.requires: SM >= 90, toolkit >= v12.4\r\nint x;\r\n",
    )
    probe = listed(lab)["a"]
    assert (probe["title"], probe["compiler"]) == ("caf\ufffd", "nvrtc")
    assert probe["variants"][0]["flags"] == ["-DA=x y", "-DB", "-G"]


def test_saving_with_crlf_and_a_mark_changes_nothing(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.2.140"), *toolkits.get("nvcc", "13.2.51"))
    lab.write("rtc.cu", '// probe.compiler: nvrtc\n#include "r.h"\nstatic_assert(V == 3);\n')
    lab.write("cc.cu", '#include "v.h"\nstatic_assert(V == 3);\n')
    for header in ("r.h", "v.h"):
        lab.write(header, "#define V \\\n 3\n")
    lab.write("asm.ptx", PTX)
    lab.write("sh.sh", "#!/bin/sh\nnvcc --version\n")
    lab.write("py.py", "#!/usr/bin/env python3\nimport os\nassert not os.system('nvcc -V')\n")
    assert lab.outcomes() == ["pass"] * 5
    for path in lab.probes.iterdir():
        mark = b"" if path.name == "r.h" else b"\xef\xbb\xbf"
        path.write_bytes(mark + path.read_bytes().replace(b"\n", b"\r\n"))
    assert lab.outcomes() == ["pass"] * 5
    assert lab.sql("SELECT count(*) FROM probe_rows") == [(5,)]
    lab.write("r.h", "\ufeff#define V 3")
    assert "r.h:1: NVRTC cannot read" in lab.refusal("list", "probes")


def test_mangled_probes_never_crash_the_reader(lab):
    chance = random.Random(7)
    pieces = ["// probe.", "flags", "launch", "limit", "variant", "requires", ":", " ", "\n", '"']
    pieces += ["'", "\\", "/*", "*/", 'R"(', "=", "<=", "9", "x", "é", KERNEL, "#include <", "#"]
    for number in range(400):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 25)))
        lab.write(f"p{number}{chance.choice(['.cu', '.ptx', '.sh'])}", text.encode("latin-1"))
    report = lab.json("list", "probes", status=2)
    assert len(report["probes"]) + len(report["problems"]) == 400


def test_new_writes_skeletons_that_work(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.2.140"), *toolkits.get("nvcc", "13.2.51"))
    for form in ("compile", "kernel", "program", "ptx", "python", "shell"):
        lab.run("new", form, "--form", form)
    assert lab.outcomes() == ["pass", "waiting", "waiting", "waiting", "pass", "pass"]
    assert "already exists" in lab.refusal("new", "kernel")
    assert "cannot name a probe" in lab.refusal("new", "../up")


def test_picking_probes(lab):
    lab.axis([1])
    lab.script('test "$1" = a', "pair.sh", "# probe.variant: one a\n# probe.variant: two b")
    assert lab.outcomes("pair:two") == ["exit"]
    assert lab.outcomes("probes/pair.sh:one", "pair") == ["pass", "exit"]
    assert "did you mean 'pair'?" in lab.refusal("sweep", "piar")
    assert "it has one, two" in lab.refusal("first-bad", "pair:three")
    assert "no file or folder" in lab.refusal("sweep", "gone/x.cu")
