"""A report's commands and guard are run, not just read."""

import re
import socket
import subprocess

import pytest
from conftest import HAS_CONDA
from harness import cuda_home, marked
from test_corpus import CORPUS
from test_explain import BY_HEADERS, NEWER, needs_conda


def blocks(report, language):
    return [
        body for _, body in re.findall(rf"^(`{{3,}}){language}\n(.*?)^\1$", report, re.M | re.S)
    ]


def reproduce(lab, report, toolkit, **env):
    (script,) = blocks(report, "sh")
    place = lab.root / f"clean {toolkit.name}"
    place.mkdir()
    env = {"PATH": "/usr/bin:/bin", "CUDA_HOME": cuda_home(toolkit), **env}
    return subprocess.run(["sh"], input=script, cwd=place, env=env, text=True, capture_output=True)


def affected(lab, guard, compiler, macro="AFFECTED"):
    """The versions on which the guard is true."""
    head = f"// probe.compiler: {compiler}\n" + (
        "// probe.flags: -E\n" if compiler == "nvcc" else ""
    )
    lab.write("guard.cu", f"{head}{guard}#if {macro}\n#error affected\n#endif\n")
    return failing(lab.cells("guard"))


def failing(cells):
    assert {cell["outcome"] for cell in cells} == {"pass", "fail"}
    return [cell["versions"]["toolkit"] for cell in cells if cell["outcome"] == "fail"]


@pytest.mark.parametrize(
    ("probe", "compiler", "versions"),
    [
        ("nvrtc-virtual-default-dtor", "nvrtc", "12.9.41 12.9.86 13.0.48 13.4.92"),
        ("nvrtc-class-nttp-literal", "nvrtc", "12.2.140 12.1.105 12.0.76 12.4.127"),
        ("ctad-closure", "nvcc", "12.0.76 12.1.105 12.2.140 12.4.99"),
    ],
)
def test_commands_and_guard(lab, toolkits, probe, compiler, versions):
    if compiler == "nvcc" and not HAS_CONDA:
        pytest.skip("pip has no nvcc 12")
    prefixes = toolkits.get(compiler, *versions.split())
    lab.use(*prefixes)
    bad = failing(lab.cells(probe, *CORPUS))
    report = lab.run("report", probe, *CORPUS).stdout
    for prefix in prefixes:
        done = reproduce(lab, report, prefix)
        assert (done.returncode != 0) == (prefix.name in bad), done.stderr
        assert "error" in done.stderr or prefix.name not in bad
    assert affected(lab, blocks(report, "cpp")[0], compiler) == bad


@needs_conda
def test_a_guard_on_the_headers(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "12.2.140", "12.4.131"))
    lab.write("a.cu", "// probe.flags: -ptx\n" + BY_HEADERS)
    by_compiler, by_headers = blocks(lab.run("report", "a").stdout, "cpp")
    assert "CUB_VERSION" in by_headers
    assert affected(lab, by_headers, "nvcc") == affected(lab, by_compiler, "nvcc") == ["12.4.131"]


def test_a_kernel_is_launched_without_cubisect(nvrtc, toolkits):
    driver = nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    report = nvrtc.run("report", "a").stdout
    assert "Got: wrong result: got 5 (0x5), wanted 7 (0x7)" in report
    assert "Untested between 12.2.140 and 12.4.127: 12.3.52" in report
    good, bad = toolkits.get("nvrtc", "12.2.140", "12.4.127")
    assert reproduce(nvrtc, report, good, LD_LIBRARY_PATH=driver).returncode == 0
    done = reproduce(nvrtc, report, bad, LD_LIBRARY_PATH=driver)
    assert done.returncode and "wanted 7" in done.stdout + done.stderr


def test_nothing_private_and_no_markup(nvrtc):
    nvrtc.env["BUILD_TOKEN"] = "hunter2hunter2"
    host = socket.gethostname()
    nvrtc.write("inc/h.h", f"#if {NEWER}\n#error on {host} by hunter2hunter2 ```\n#endif\n")
    flags = f"-I{nvrtc.probes}/inc -I/home/someone/x -DAPI_KEY=abcdef"
    title = "// probe.title: <img src=x> [a](b)\n// probe.compiler: nvrtc\n"
    nvrtc.write("a.cu", f'{title}// probe.flags: {flags}\n#include "h.h"\n')
    report = nvrtc.run("report", "a").stdout
    for private in (str(nvrtc.root), "someone", "hunter2", "abcdef", str(nvrtc.shared)):
        assert private not in report
    assert not re.search(rf"\b{re.escape(host)}\b", report.split("## To reproduce")[0])
    assert report.startswith(r"# \<img src=x\> [a\](b)")


def test_a_guard_covers_only_what_was_seen_to_fail(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.2.140", "12.6.85"))
    lab.write(
        "a.cu",
        "// probe.compiler: nvrtc\n"
        + BY_HEADERS.replace("cub/version.cuh", "cuda/std/version").replace(
            "CUB_VERSION >= 200300", "_LIBCUDACXX_CUDA_API_VERSION >= 2003000"
        ),
    )
    report = lab.run("report", "a").stdout
    assert "changed in the CCCL headers" in report
    guard = blocks(report, "cpp")[0]
    others = toolkits.get("nvrtc", "12.2.140", "12.4.127", "12.6.85", "12.8.61")
    lab.use(*others, *toolkits.get("nvcc", "13.0.88"))
    assert affected(lab, guard, "nvrtc") == ["12.6.85"]
    assert affected(lab, guard, "nvrtc", "MAYBE_AFFECTED") == ["12.4.127", "12.6.85", "12.8.61"]
    lab.write("guard.cu", f"// probe.flags: -E\n{guard}#if MAYBE_AFFECTED\n#error\n#endif\n")
    assert lab.outcomes("guard") == ["pass"]


def test_a_stored_verdict_is_not_swept_again(lab):
    lab.axis([1, 2])
    lab.script("true")
    lab.run("sweep")
    trials = lab.trial_count()
    assert "no failure to look into" in lab.run("report", "s", status=2).stderr
    assert lab.trial_count() == trials


def test_the_script_has_the_arguments_and_variables(lab):
    builds = lab.axis([1, 2])
    body = '[ "$V $1 $MODE" != "2 big very fast" ]'
    lab.script(body, directives="# probe.args: big\n# probe.env: MODE='very fast'")
    report = lab.run("report", "s").stdout
    assert "Hiding private text" not in report
    assert reproduce(lab, report, builds, LIB_HOME=builds / "2").returncode == 1
