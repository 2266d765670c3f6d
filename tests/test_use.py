"""A trial speaks for a version only if it used that version's files, and no other toolkit's."""

import shutil
import subprocess
import time

import pytest
from harness import answer, outcome

COMPILE = """\
import ctypes as c
lib, program = c.CDLL({library!r}), c.c_void_p()
source = b"static_assert(__CUDACC_VER_MINOR__ > 2);"
lib.nvrtcCreateProgram(c.byref(program), source, b"k.cu", 0, None, None)
raise SystemExit(lib.nvrtcCompileProgram(program, 0, None))
"""


def wheel_of(lab, toolkits, version):
    """Another NVRTC, where a wheel would put it."""
    (prefix,) = toolkits.get("nvrtc", version)
    library = next(prefix.rglob(f"libnvrtc.so.{version[:2]}"))
    place = lab.root / "site-packages/nvidia/cuda_nvrtc/lib"
    place.mkdir(parents=True)
    (place / library.name).symlink_to(library)
    return str(place / library.name)


@pytest.mark.parametrize("typed", [False, True], ids=["script", "command"])
def test_a_wheels_nvrtc_is_replaced(nvrtc, toolkits, typed):
    source = COMPILE.format(library=wheel_of(nvrtc, toolkits, "12.9.86"))
    if typed:
        nvrtc.project({"p.py": source})
        nvrtc.run("sweep", "--name", "p", "--", "python3", "p.py")
    else:
        nvrtc.write("p.py", source)
        nvrtc.run("sweep")
    assert answer(nvrtc.verdict("p")) == ("fixed", None, None, "12.4.127")
    loaded = nvrtc.json("show", "p", "12.4")["trials"][0]["loaded"]
    assert loaded and all("/12.4.127/" in path for path in loaded)


def test_another_major_version_is_named(nvrtc, toolkits):
    nvrtc.write("p.py", COMPILE.format(library=wheel_of(nvrtc, toolkits, "13.0.88")))
    cells = nvrtc.cells()
    assert [outcome(cell) for cell in cells] == ["skip"] * 3
    assert "libnvrtc.so.13" in cells[0]["reason"] and "--axis" in cells[0]["reason"]


def test_a_packages_own_ptxas_is_replaced(two_nvcc, toolkits):
    (prefix,) = toolkits.get("nvcc", "13.2.51")
    own = shutil.copy(prefix / "bin/ptxas", two_nvcc.root)
    two_nvcc.write("p.sh", f"{own} --version | grep -o 'V1.*'; exit 1")
    for words in ([], ["--axis", "ptxas"]):
        reasons = [cell["reason"] for cell in two_nvcc.cells(*words)]
        assert reasons == ["exit status 1: V12.9.86", "exit status 1: V13.0.88"]


def test_another_preloaded_library_may_open_files_in_its_own_hooks(lab):
    """compute-sanitizer preloads such a library."""
    hook = """
        #include <stdio.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int close(int fd) {
          FILE *file = fopen("/proc/self/status", "r");
          if (file) fclose(file);
          return syscall(SYS_close, fd);
        }"""
    library = lab.root / "hook.so"
    build = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(build, input=hook.encode(), check=True)
    lab.axis([1])
    lab.script(f'LD_PRELOAD="{library} $LD_PRELOAD" cat /etc/passwd')
    assert lab.outcomes() == ["pass"]


def test_a_pass_that_used_nothing_of_the_version_says_so(nvcc):
    nvcc.write("idle.py", "print('running on the CPU')\n")
    nvcc.write("fails.py", "raise SystemExit('no such data set')\n")
    fails, idle = nvcc.cells()
    assert outcome(fails) == "exit"
    assert outcome(idle) == "skip" and "used no file of nvcc 13.2.51" in idle["reason"]
    assert nvcc.run("gate", "13.2", "idle", status=3)


def test_a_fall_back_to_the_cpu_is_no_pass(nvcc):
    source = """\
        import ctypes
        ctypes.CDLL("libcudart.so.13")
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            print("using the CPU")
        """
    nvcc.write("p.py", source)
    (cell,) = nvcc.cells()
    assert outcome(cell) == "skip" and "went on without one" in cell["reason"]
    nvcc.project({"p.py": source})
    assert nvcc.outcomes("--", "python3", "p.py") == ["waiting"]


def test_a_compile_must_read_its_axis_which_comes_before_its_own_directories(nvrtc):
    builds = nvrtc.axis([1, 2])
    for place, text in ((builds / "1", ""), (builds / "2", "#error"), (nvrtc.root / "own", "")):
        (place / "include").mkdir(parents=True)
        (place / "include/mylib.h").write_text(text)
    head = f"// probe.compiler: nvrtc\n// probe.flags: -I{nvrtc.root}/own/include\n"
    nvrtc.write("reads.cu", head + "#include <mylib.h>\n")
    nvrtc.write("idle.cu", head)
    assert nvrtc.outcomes("reads", "--axis", "lib") == ["pass", "compile-error"]
    assert nvrtc.outcomes("idle", "--axis", "lib") == ["skip", "skip"]


def test_mending_a_file_that_a_script_reads_starts_afresh(lab):
    lab.axis([1, 2, 3])
    limit, count = lab.root / "limit", lab.root / "count"
    count.write_text("0")
    lab.script(f"echo $(($(cat {count}) + 1)) > {count}; [ $V -lt $(cat {limit}) ]")
    for value, wanted in (("2", ("regressed", "1", "2")), ("3", ("regressed", "2", "3"))):
        limit.write_text(value)
        (verdict,) = lab.json("bisect", "s", "--jobs", "1")["verdicts"]
        assert answer(verdict)[:3] == wanted
    limit.write_text("3")  # the same content, and a file that only trials write, change nothing
    assert lab.run("bisect", "s").stdout.rstrip().endswith("ran 0.")


def test_a_library_that_is_opened_is_needed_only_if_it_is_used(nvcc):
    """CuPy opens cuBLAS when it is imported, if there is one."""
    wheel, user = nvcc.root / "libcublas.so.13", nvcc.root / "user.so"
    build = ["gcc", "-shared", "-xc", "-", "-xnone", "-Wl,--no-as-needed", "-o"]
    named = f"-Wl,-soname,{wheel.name}"
    subprocess.run([*build, wheel, named], input=b"void cublasCreate() {}", check=True)
    subprocess.run([*build, user, wheel], input=b"", check=True)
    opens = f"c.CDLL({str(wheel)!r})"
    seeks = "try: c.CDLL('libcublas.so.99')\nexcept OSError: "
    scripts = {
        "calls": (f"{opens}.cublasCreate()", "skip"),
        "does-without": (f"{seeks}pass", "pass"),
        "fails-without": (f"{seeks}exit('no backend')", "skip"),
        "links": (f"{opens}; c.CDLL({str(user)!r})", "skip"),
        "misses": (f"{seeks}raise", "skip"),
        "opens": (opens, "pass"),
        "opens-and-fails": (f"{opens}; exit(1)", "exit"),
        "skips-a-test": (f"{seeks}print('1 passed, 1 skipped')", "skip"),
    }
    for name, (code, _) in scripts.items():
        nvcc.write(f"{name}.py", f"import ctypes as c, os\nos.system('nvcc -V')\n{code}\n")
    cells = nvcc.cells()
    assert {cell["probe"]: outcome(cell) for cell in cells} == {k: v[1] for k, v in scripts.items()}
    assert all("needs cuBLAS" in cell["reason"] for cell in cells if cell["outcome"] == "skip")


def test_installing_a_missing_package_starts_afresh(lab):
    lab.axis([1, 2])
    packages = lab.root / "site-packages"
    packages.mkdir()
    (packages / "first.txt").write_text("1")
    time.sleep(0.05)  # a file that is as new as a trial is taken to be its output
    lab.script(f"cat {packages}/first.txt && [ -d {packages}/second-1.0.dist-info ] && [ $V = 1 ]")
    assert lab.outcomes() == ["exit", "exit"]
    (packages / "second-1.0.dist-info").mkdir()
    assert lab.outcomes() == ["pass", "exit"]
    assert answer(lab.verdict("s")) == ("regressed", "1", "2", None)
    assert lab.sql("SELECT count(*) FROM fresh_starts") == [(1,)]
