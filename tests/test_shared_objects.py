"""The builds of a project share host objects, but never one that the toolkit could change."""

import collections

import pytest

MAKEFILE = """
app: $(patsubst %.cpp,%.o,$(wildcard *.cpp))
\tg++ $^ -o app
%.o: %.cpp version.h
\tg++ -I$(CUDA_HOME)/include $(FLAGS) -MD -MT $@ -MF $@.d -c $(CURDIR)/$< -o $@
version.h:
\tnvcc --version | sed -n 's/.*release \\([0-9]*\\).*/#define MAJOR \\1/p' > $@
"""
MAIN = "int value();\nint main() { return value(); }\n"


@pytest.fixture
def assembled(two_nvcc):
    """Gives a function that counts how often each object was made."""
    tools, log = two_nvcc.root / "tools", two_nvcc.root / "assembled"
    tools.mkdir()
    (tools / "as").write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec /usr/bin/as "$@"\n')
    (tools / "as").chmod(0o755)
    two_nvcc.env["PATH"] = f"{tools}:{two_nvcc.env['PATH']}"
    return lambda: collections.Counter(
        word for word in log.read_text().split() if word.endswith(".o")
    )


def sweep(lab, value, build="make"):
    lab.project({"Makefile": MAKEFILE, "main.cpp": MAIN, "value.cpp": value})
    return lab.outcomes("--build", build, "--", "test -s main.o.d && ./app")


@pytest.mark.parametrize(
    "value, flags",
    [
        ("#include <cuda.h>\nint value() { return CUDA_VERSION >= 13000; }", "-g"),
        ('#include "version.h"\nint value() { return MAJOR == 13; }', "-O2"),
        ("int value() { return V == 13; }", "-DV=$$(cut -c15- version.h)"),
        (
            "int value() { return (char)-1 > 0; }",
            "$$(grep -q 13 version.h && echo -funsigned-char)",
        ),
        (
            'asm(".data\\nline: .incbin \\"version.h\\"\\n.text");\nextern char line[];\n'
            "int value() { return line[15] == '3'; }",
            "",
        ),
    ],
    ids=["toolkit header", "generated header", "macro", "flag", "incbin"],
)
def test_what_depends_on_the_toolkit_is_compiled_for_each(two_nvcc, assembled, value, flags):
    assert sweep(two_nvcc, value, f"make FLAGS='{flags}'") == ["pass", "exit"]
    assert assembled() == {"main.o": 2 if "$" in flags else 1, "value.o": 2}


@pytest.mark.parametrize("file", ["__FILE__", "__builtin_FILE()"])
def test_a_file_keeps_the_path_of_its_own_tree(two_nvcc, file):
    value = f"""
        #include <string.h>
        #include <unistd.h>
        int value() {{ char *dir = getcwd(0, 0); return strncmp({file}, dir, strlen(dir)); }}"""
    assert sweep(two_nvcc, value) == ["pass", "pass"]


def test_a_precompiled_header_may_hold_more_than_its_source(two_nvcc):
    two_nvcc.project({"stub.h": ""})
    build = "make version.h && g++ version.h -o stub.h.gch && make"
    value = '#include "stub.h"\nint value() { return MAJOR == 13; }'
    assert sweep(two_nvcc, value, build) == ["pass", "exit"]


def test_each_build_shows_its_warnings(two_nvcc):
    value = "int value() { int idle; return 0; }"
    build = "make FLAGS=-Wall 2>log && grep -q 'unused variable' log"
    assert sweep(two_nvcc, value, build) == ["pass", "pass"]


def test_a_header_that_a_shared_object_read_is_an_input_of_each_build(two_nvcc):
    header = two_nvcc.root / "outside.h"
    value = f'#include "{header}"\nint value() {{ return STATUS; }}'
    for status, outcome in enumerate(["pass", "exit"]):
        header.write_text(f"#define STATUS {status}\n")
        assert sweep(two_nvcc, value) == [outcome] * 2


def test_the_builds_library_path_does_not_reach_cubisect(two_nvcc, assembled):
    libraries = two_nvcc.root / "libraries"
    libraries.mkdir()
    (libraries / "libglib-2.0.so.0").write_text("not a library")
    build = f"LD_LIBRARY_PATH={libraries} make"
    assert sweep(two_nvcc, "int value() { return 0; }", build) == ["pass", "pass"]
    assert assembled() == {"main.o": 1, "value.o": 1}
