"""From a project's failing command to its guilty files, on real toolkits and with no GPU."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest
from harness import answer
from service import Daemon
from test_projects import BROKEN, CMAKE, snapshot

NEW = "(__CUDACC_VER_MAJOR__ >= 13)"
MAKEFILE = "t: $(patsubst %.cpp,%.o,$(wildcard *.cpp))\n\tnvcc $^ -o t\n%.o: %.cpp\n\tnvcc -c $<\n"


def parts(lab, fails_if, count=6):
    """A project whose file fN.cpp tells whether CUDA 13 compiled it."""
    files = {f"f{n}.cpp": f"int f{n}() {{ return {NEW}; }}\n" for n in range(count)}
    declared = "".join(f"int f{n}();\n" for n in range(count))
    main = f"{declared}int main() {{ return {fails_if}; }}\n"
    return lab.project(files | {"main.cpp": main, "Makefile": MAKEFILE})


def run_report(lab, report, toolkit, *beside):
    """Runs a report's script in a new directory."""
    place = lab.root / f"reader-{toolkit.name}"
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    for path in beside:
        shutil.copy(path, place)
    (script,) = re.findall(r"^(?:`{3,})sh\n(.*?)^`{3,}$", report, re.S | re.M)
    (place / "run.sh").write_text(script)
    env = {"PATH": os.environ["PATH"], "CUDA_HOME": str(toolkit), "CUDA_CACHE_DISABLE": "1"}
    env["LD_LIBRARY_PATH"] = lab.env.get("LD_LIBRARY_PATH", "")
    return subprocess.run(["sh", "run.sh"], cwd=place, env=env, capture_output=True, text=True)


def sides(lab):
    return [type(lab.root)(each) for each in lab.env["CUBISECT_TOOLKITS"].split(":")]


def test_one_guilty_file_and_the_page(two_nvcc):
    root = parts(two_nvcc, "f3()")
    before = snapshot(root)
    two_nvcc.run("sweep", "--build", "make", "--", "./t")
    found = two_nvcc.json("isolate", "proj")
    assert (found["files"], found["kernels"], found["probe"]) == (["f3.cpp"], [], None)
    assert "needs a GPU" in found["stopped"] and found["workaround"] is None
    assert found["runs"] <= 12 and snapshot(root) == before
    assert answer(two_nvcc.verdict("proj")) == BROKEN
    with Daemon(two_nvcc) as daemon:
        assert "File: <code>f3.cpp</code>" in daemon.get("/probes/proj")[1]

    report = two_nvcc.json("report", "proj")["markdown"]
    assert "With only the file f3.cpp from 13.0.88, the test fails" in report
    assert str(two_nvcc.root) not in report
    assert [run_report(two_nvcc, report, each).returncode for each in sides(two_nvcc)] == [0, 1]


def test_files_that_fail_together_and_apart_in_one_command(two_nvcc):
    parts(two_nvcc, "(f0() && f3()) || f2()", count=4)
    two_nvcc.run("sweep", "--", "nvcc *.cpp -o t && ./t")
    found = two_nvcc.json("isolate", "proj")
    assert sorted(found["files"]) == ["f0.cpp", "f2.cpp", "f3.cpp"]
    assert any("f0.cpp and f3.cpp" in each and "together" in each for each in found["findings"])


def test_the_file_that_lost_the_time(two_nvcc):
    parts(two_nvcc, "f1()", count=2)
    test = "./t; echo took $((100 + 50 * $?)) ms"
    two_nvcc.run("sweep", "--metric", r"took (\d+)", "--build", "make", "--", test)
    assert two_nvcc.json("isolate", "proj")["files"] == ["f1.cpp"]


def test_a_flaky_test_blames_only_its_file(two_nvcc):
    parts(two_nvcc, "f1()", count=4)
    count = two_nvcc.root / "count"
    test = f"echo >> {count}; ./t || [ $(( $(wc -l < {count}) % 3 )) != 0 ]"
    two_nvcc.run("sweep", "--trials", 40, "--build", "make", "--", test)
    assert two_nvcc.json("isolate", "proj")["files"] == ["f1.cpp"]


def test_a_failure_that_is_in_no_file_names_none(two_nvcc):
    parts(two_nvcc, "0", count=2)
    two_nvcc.run("sweep", "--build", "make", "--", "./t && nvcc --version | grep 'release 12'")
    found = two_nvcc.json("isolate", "proj", status=3)
    assert not found["files"] and "Mixing objects names no file" in found["findings"][0]


COMPILE_ERROR = {
    "CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.18)
        project(p CXX CUDA)
        configure_file(config.h.in config.h)
        add_library(a src/fine.cu src/rate.SUFFIX)
        target_include_directories(a PRIVATE include ${PROJECT_BINARY_DIR}
          ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
        target_compile_definitions(a PRIVATE PART=<lib/part.h>)
        """,
    "config.h.in": "#define MEMBER clockRate\n",
    "src/fine.cu": "int fine;\n",
    "src/rate.SUFFIX": '#include "../common/a.h"\n#include PART\nint f(Prop p) { return of(p); }\n',
    "common/a.h": "#include <cuda_runtime.h>\n#include <config.h>\nusing Prop = cudaDeviceProp;\n",
    "include/lib/part.h": "inline int of(Prop p) { return p.MEMBER; }\n",
    "include/lib/unused.h": "#error\n",
}


@pytest.mark.parametrize("suffix", ["cu", "cpp"])
def test_a_compile_error_stands_alone(two_nvcc, suffix):
    lab = two_nvcc
    root = lab.project(
        {k.replace("SUFFIX", suffix): v.replace("SUFFIX", suffix) for k, v in COMPILE_ERROR.items()}
    )
    lab.run("sweep", "--build", CMAKE)
    found = lab.json("isolate", "proj", "--output", "out")
    assert found["files"] == [f"src/rate.{suffix}"]
    assert lab.json("isolate", "proj", "--output", "out") == found
    report = lab.json("report", "proj")["markdown"]
    assert str(lab.root) not in report and "p.MEMBER" in report

    probe = lab.probes / "alone"
    shutil.move(found["probe"], probe)
    lab.cwd = lab.root
    shutil.rmtree(root)
    shutil.rmtree(lab.home / "cache/trees")
    texts = [path.read_text() for path in probe.rglob("*") if path.is_file()]
    assert not any(str(lab.root) in text or "#error" in text for text in texts)
    lab.run("sweep", "alone")
    assert answer(lab.verdict("alone")) == BROKEN
    good, bad = (run_report(lab, report, each) for each in sides(lab))
    assert not good.returncode and "clockRate" in bad.stderr


def test_a_link_error_stands_alone(two_nvcc):
    root = parts(two_nvcc, "f0()", count=2)
    (root / "f0.cpp").write_text(f"#if !{NEW}\nint f0() {{ return 0; }}\n#endif\n")
    two_nvcc.run("sweep", "--build", "make")
    found = two_nvcc.json("isolate", "proj")
    assert "comes out as proj does on all 2" in found["findings"][-1]
    assert "undefined reference" in two_nvcc.run("show", found["probe"], "13.0").stdout


def test_large_files_go_into_an_archive(nvrtc, toolkits):
    nvrtc.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    include = nvrtc.root / "include"
    include.mkdir()
    filler = "// filler\n" * 9000 + '#define API_KEY "9f8e7d6c5b4a39281706"\n'
    (include / "big.h").write_text(f"{filler}static_assert(!{NEW});\n")
    nvrtc.write(
        "p.cu", f"// probe.compiler: nvrtc\n// probe.flags: -I{include}\n#include <big.h>\n"
    )
    report = nvrtc.json("report", "p")
    assert str(nvrtc.root) not in report["markdown"] and "filler" not in report["markdown"]
    with tarfile.open(report["archive"]) as archive:
        assert b"9f8e7d6c" not in archive.extractfile("include/big.h").read()
    runs = [run_report(nvrtc, report["markdown"], each, report["archive"]) for each in sides(nvrtc)]
    assert [bool(each.returncode) for each in runs] == [False, True]


def test_what_cannot_be_isolated(nvrtc, toolkits):
    nvrtc.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    nvrtc.axis([1, 2])
    nvrtc.script("[ $V = 1 ]")
    nvrtc.write("a.cu", f"// probe.compiler: nvrtc\nstatic_assert(!{NEW});\n")
    nvrtc.write("b.cu", "// probe.compiler: nvrtc\n#error\n")
    for name, why in {"s": "follows lib", "a": "cubisect reduce a", "b": "that passes"}.items():
        assert why in nvrtc.run("isolate", name, status=2).stderr


def test_a_projects_data_is_reported_only_when_asked(two_nvcc):
    root = parts(two_nvcc, "f0()", count=1)
    (root / ".env").write_text("PLACE=the-lab\n")
    (root / "weights.bin").write_bytes(b"\xff\x00\x01")
    (root / "VERSION").write_text("version one\n")
    two_nvcc.run("sweep", "--build", "make", "--", "cat .env weights.bin VERSION >/dev/null && ./t")
    report = two_nvcc.json("report", "proj")["markdown"]
    assert "version one" in report and "the-lab" not in report and "base64" not in report
    assert "weights.bin (which --with-data adds)" in report
    report = two_nvcc.json("report", "proj", "--with-data")["markdown"]
    assert [run_report(two_nvcc, report, each).returncode for each in sides(two_nvcc)] == [0, 1]
