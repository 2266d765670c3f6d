"""Project probes: a directory, and the commands that build and test it."""

import os
import random
import signal
import subprocess
import time

import pytest
from harness import answer, outcome, wait_until
from service import Daemon
from test_pack import carry

BROKEN = ("regressed", "12.9.86", "13.0.88", None)
# nvcc hands C++ to the host compiler, which is much quicker than compiling for a GPU.
MAKEFILE = "t: t.o\n\tnvcc t.o -o t\nt.o: t.cpp\n\tnvcc -c t.cpp\ncheck: t\n\t./t\n"
FAILS_ON_13 = "#include <cassert>\nint main() { assert(__CUDACC_VER_MAJOR__ < 13); }\n"
CMAKE = "cmake -B b && cmake --build b"


def snapshot(root):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in root.rglob("*")}


def git(root, *words):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    done = subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)
    return done.stdout.decode().strip()


def on_lib(lab, *words):
    """Sweeps along an axis of empty directories, where no toolkit is needed."""
    return lab.cells("--axis", "lib", *words)


def test_a_cmake_project_with_a_stale_build_directory(two_nvcc):
    lab = two_nvcc
    lists = """\
        cmake_minimum_required(VERSION 3.18)
        project(p CUDA)
        add_executable(t t.cu)
        enable_testing()
        add_test(NAME t COMMAND t)
        """
    root = lab.project({"CMakeLists.txt": lists, "t.cu": FAILS_ON_13, "b/CMakeCache.txt": "junk"})
    before = snapshot(root)
    assert "--build 'cmake -B b" in lab.refusal("bisect", "--", "ctest", "--test-dir", "b")
    (verdict,) = lab.json("bisect", "--build", CMAKE, "--", "ctest", "--test-dir", "b")["verdicts"]
    assert answer(verdict) == BROKEN == answer(lab.verdict("proj"))
    (trial,) = lab.json("show", "proj", "13.0")["trials"]
    assert f"{root}/t.cu:2: int main(): Assertion" in trial["reason"]
    assert all("/13.0.88/" in path for path in trial["loaded"])
    assert any(path.endswith("/ptxas") for path in trial["loaded"])
    assert snapshot(root) == before
    assert lab.json("sweep", "proj")["compiles"] == 0

    report = lab.run("sweep", "--pack", lab.root / "work.pack", "--arch", "sm_90", "proj")
    assert "Packed 2 cells" in report.stdout and "the pack holds what was built" in report.stderr


def test_old_find_cuda_and_a_compile_error(two_nvcc):
    lists = """\
        cmake_minimum_required(VERSION 3.10)
        project(p CXX)
        find_package(CUDA REQUIRED)
        cuda_add_library(a a.cu)
        """
    source = "int rate(cudaDeviceProp p) { return p.clockRate; }\n"
    two_nvcc.project({"CMakeLists.txt": lists, "a.cu": source})
    good, bad = two_nvcc.cells("--build", CMAKE)
    assert (outcome(good), outcome(bad), bad["stage"]) == ("pass", "compile-error", "compile")
    assert bad["reason"].endswith('has no member "clockRate"')


@pytest.mark.parametrize("words", [["--build", "make", "--", "./t"], ["--", "make", "check"]])
def test_what_the_user_built_is_built_again_and_edits_count(two_nvcc, words):
    lab = two_nvcc
    root = lab.project({"Makefile": MAKEFILE, "t.cpp": '#include "t.h"\n', "t.h": FAILS_ON_13})
    (root / "ok.c").write_text("int main(void) { return 0; }")
    subprocess.run("gcc -c ok.c -o t.o && gcc t.o -o t", shell=True, cwd=root, check=True)
    lab.run("sweep", *words)
    assert answer(lab.verdict("proj")) == BROKEN
    (root / "sweep.log").write_text("what a person saved between two commands")
    assert answer(lab.verdict("proj")) == BROKEN

    lab.project({"t.h": "int main() {}\n"})  # the Makefile does not know of this header
    assert lab.verdict("proj")["status"] == "inconclusive"
    lab.run("sweep", "proj")
    assert lab.verdict("proj")["status"] == "good"


def test_a_makefile_that_names_the_systems_toolkit(two_nvcc):
    makefile = """\
        CUDA = /usr/local/cuda
        t: h.cpp k.cpp
        \t$(CUDA)/bin/nvcc -c k.cpp
        \tg++ -I$(CUDA)/include h.cpp k.o -L$(CUDA)/lib64 -lcudart -o t
        """
    host = """\
        #include <cstdio>
        #include <cuda_runtime_api.h>
        int compiler();
        int main(int count, char **) {
          if (count > 1) cudaFree(0);
          printf("%d %d\\n", compiler(), CUDART_VERSION);
          return 1;
        }
        """
    kernel = "int compiler() { return __CUDACC_VER_BUILD__; }"
    two_nvcc.project({"Makefile": makefile, "h.cpp": host, "k.cpp": kernel})
    cells = two_nvcc.cells("--build", "make", "--", "./t")
    assert [cell["reason"] for cell in cells] == [
        "exit status 1: 86 12090",
        "exit status 1: 88 13000",
    ]
    loaded = two_nvcc.json("show", "proj", "12.9")["trials"][0]["loaded"]
    assert all("/12.9.86/" in path for path in loaded) and "libcudart.so.12" in str(loaded)


def test_a_program_that_was_built_before_is_no_evidence(two_nvcc, toolkits):
    root = two_nvcc.project({"k.cu": "__global__ void k() {}\nint main() {}\n"})
    (prefix,) = toolkits.get("nvcc", "13.0.88")
    subprocess.run([prefix / "bin/nvcc", "k.cu", "-o", "k"], cwd=root, check=True)
    cells = two_nvcc.cells("--", "./k")
    assert [outcome(cell) for cell in cells] == ["skip"] * 2
    assert f"{root}/k, which was not built with this version" in cells[0]["reason"]


def test_a_package_is_installed_for_each_version_and_not_in_the_users_python(two_nvcc):
    lab = two_nvcc
    setup = """\
        import subprocess
        from setuptools import setup
        said = subprocess.check_output("nvcc --version", shell=True, text=True)
        open("built_with.py", "w").write(f"NVCC = {said!r}")
        setup(name="built-with", version="1", py_modules=["built_with"])
        """
    test = "from built_with import NVCC\ndef test_old():\n    assert 'V13' not in NVCC, 'too new'\n"
    lab.project({"setup.py": setup, "tests/test_it.py": test})
    lab.env["PATH"] = "/usr/bin:/bin"
    build = "pip install --no-build-isolation --no-index . && rm built_with.py"
    good, bad = lab.cells("--build", build, "--", "pytest", "tests")
    assert (outcome(good), bad["reason"]) == ("pass", "exit status 1: AssertionError: too new")
    found = subprocess.run(["/usr/bin/python3", "-c", "import built_with"], capture_output=True)
    assert found.returncode == 1


def test_the_shells_variables_are_seen_and_never_kept(lab):
    lab.axis([1, 2])
    lab.project({"t.sh": 'echo $API_TOKEN; [ "$MODE$CUBISECT_LIB_VERSION" != strict-mode2 ]\n'})
    lab.env |= {"MODE": "strict-mode", "API_TOKEN": "hunter2-hunter2"}
    assert [outcome(cell) for cell in on_lib(lab, "--", "bash", "t.sh")] == ["pass", "exit"]
    lab.run("sweep", "proj", "--axis", "lib", "--pack", lab.root / "work.pack")
    packed = subprocess.run(
        "sed '1,/^# The archive follows/d' work.pack | gzip -d",
        shell=True,
        cwd=lab.root,
        capture_output=True,
    ).stdout
    kept = [path.read_bytes() for path in lab.home.rglob("*") if path.is_file()]
    kept.append(packed)
    assert b"manifest.json" in packed
    assert not any(b"hunter2" in text or b"=strict-mode" in text for text in kept)

    lab.env["MODE"] = "lax"  # another environment starts afresh, and is not taken for flakiness
    on_lib(lab, "proj")
    assert lab.verdict("proj")["status"] == "good"


def test_a_saved_project_has_a_scrubbed_environment_and_runs_nightly(lab):
    lab.axis([1, 2])
    root = lab.project({"t.sh": '[ -z "$UNNAMED" ] && [ $CUBISECT_LIB_VERSION -lt $LIMIT ]\n'})
    lab.env |= {"UNNAMED": "x", "LIMIT": "2"}
    where = ["--probes", lab.probes]
    build = "true\necho 'two' lines"
    lab.run("new", "saved", *where, "--env", "LIMIT", "--build", build, "--", "bash", "t.sh")
    path = lab.probes / "saved.sh"
    assert f"probe.project: {root}\n" in path.read_text()
    path.write_bytes(
        ("\ufeff# probe.uses: lib\n" + path.read_text()).replace("\n", "\r\n").encode()
    )
    lab.cwd = lab.root
    assert lab.json("list", "probes")["probes"][0]["form"] == "project"
    lab.run("nightly")
    assert answer(lab.verdict("saved")) == ("regressed", "1", "2", None)
    assert lab.run("gate", "2", status=1).stdout.count("saved") == 1
    report = lab.run("report", "saved").stdout
    assert "bash -c 'bash t.sh'" in report and str(root) not in report
    assert "is a project" in lab.refusal("reduce", "saved")
    with Daemon(lab, "--no-runs") as daemon:
        assert daemon.get("/probes/saved")[0] == 200


def test_the_projects_own_history_is_an_axis(two_nvcc):
    lab = two_nvcc
    root = lab.project({"lib/limit.h": "#define LIMIT 99\n", "app/a.cpp": ""})
    git(root, "init", "-q", "-b", "main")
    commits = []
    for limit in (20, 14, 13, 12):
        lab.project({"lib/limit.h": f"#define LIMIT {limit}\n"})
        git(root, "add", ".")
        git(root, "commit", "-qm", f"limit {limit}")
        commits.append(git(root, "rev-parse", "--short=12", "HEAD"))
    repro = '#include "../lib/limit.h"\nstatic_assert(__CUDACC_VER_MAJOR__ < LIMIT, "");\n'
    lab.project({"app/untracked.cpp": repro})
    lab.configure(f"[axis history]\nsource = git\nurl = {root}")
    lab.cwd = root / "app"
    build = "git log -1 --format=%s | grep limit && nvcc -c untracked.cpp"
    for toolkit, first_bad in (("13.0", 2), ("12.9", 3)):
        words = ["--axis", "history", "--at", f"toolkit={toolkit}", "--build", build]
        (verdict,) = lab.json("bisect", *words)["verdicts"]
        assert answer(verdict) == ("regressed", commits[first_bad - 1], commits[first_bad], None)
    assert git(root, "status", "--short") == "?? app/untracked.cpp"


def test_what_was_built_travels_by_pack_and_runs_at_another_path(two_nvcc):
    lab = two_nvcc
    source = """\
        #include <cstdio>
        #include <cuda_runtime_api.h>
        int main(int count, char **) {
          if (count > 1) cudaFree(0);
          return !fopen(DATA, "r") ? 125 : __CUDACC_VER_MAJOR__ >= 13;
        }
        """
    lab.project({"t.cpp": source, "data.txt": ""})
    build = """nvcc t.cpp -cudart shared -DDATA='"'$PWD/data.txt'"' -o t"""
    lab.run("sweep", "--pack", lab.root / "work.pack", "--build", build, "--", "./t")
    subprocess.run(["rm", "-r", lab.home / "cache/trees", lab.home / "cache/views"], check=True)
    lab.run("import", carry(lab))
    assert answer(lab.verdict("proj")) == BROKEN


@pytest.mark.parametrize(
    "printed",
    [
        "No tests were found!!!",
        "1/1 Test #1: t .....***Skipped   0.00 sec\n\n100% tests passed, 0 tests failed out of 1",
        "======= 2 skipped, 1 warning in 0.01s =======",
        "no tests ran in 0.00s",
        "Ran 2 tests in 0.000s\n\nOK (skipped=2)",
        "[  PASSED  ] 0 tests.",
    ],
)
def test_a_run_without_a_test_is_no_pass(lab, printed):
    lab.axis([1])
    lab.project({"said": printed + "\n", "t.sh": "cat said # $CUBISECT_LIB_VERSION"})
    (cell,) = on_lib(lab, "--", "bash", "t.sh")
    assert outcome(cell) == "skip" and cell["reason"].startswith("no test ran: ")
    lab.project({"said": printed + "\n1 passed in 0.01s\n"})
    assert outcome(on_lib(lab, "proj")[0]) == "pass"


def test_a_file_of_tests_is_run_by_pytest(lab):
    lab.axis([1, 2])
    lab.env["PATH"] = "/usr/bin:/bin"
    test = "import os\ndef test_it():\n    assert os.environ['CUBISECT_LIB_VERSION'] == '1'\n"
    lab.write("test_it.py", "# probe.uses: lib\n" + test)
    good, bad = lab.cells()
    assert (outcome(good), bad["reason"]) == (
        "pass",
        "exit status 1: AssertionError: assert '2' == '1'",
    )


def test_what_an_earlier_trial_or_build_left_is_no_failure(lab):
    lab.axis([1, 2])
    lab.project({"n.cpp": "1"})
    words = ["--build", "mkdir b", "--", "mkdir out && [ $CUBISECT_LIB_VERSION = 1 ]"]
    for edit in "23":
        on_lib(lab, *words)
        verdict = lab.verdict("proj")
        assert answer(verdict) == ("regressed", "1", "2", None)
        assert lab.sql("SELECT count(*) FROM trials WHERE reason LIKE '%exists%'") == [(0,)]
        lab.project({"n.cpp": edit})


def test_the_users_tree_is_not_written_to_by_any_name(lab):
    lab.axis([1])
    root = lab.project({})
    lab.project({"t.sh": f"echo x > {root}/written"})
    lab.env["PLACE"] = str(root)
    (cell,) = on_lib(lab, "--", f"touch {root}/a $PLACE/b && test -f a -a -f b")
    assert outcome(cell) == "pass"
    (cell,) = on_lib(lab, "--", "bash", "t.sh")
    assert outcome(cell) == "error" and "your own tree is never written to" in cell["reason"]
    assert [path.name for path in root.iterdir()] == ["t.sh"]


def test_a_build_directory_outside_the_project_is_refused(lab):
    lab.axis([1, 2])
    lab.project({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)"})
    cells = on_lib(lab, "--jobs", "1", "--build", f"cmake -B {lab.root}/shared")
    assert [outcome(cell) for cell in cells] == ["skip"] * 2
    assert all("which all versions would share" in cell["reason"] for cell in cells)


def test_bad_input_is_named(lab):
    lab.axis([1, 2])
    root = lab.project({"t.py": "", "b/CMakeCache.txt": ""})
    assert "there is no command 'mkae'" in lab.refusal("sweep", "--", "mkae", "-j8")
    assert "give that with --build" in lab.refusal("sweep", "--", "./t")
    assert "python3 before it" in lab.refusal("sweep", "--", "t.py")
    assert "after --" in lab.refusal("bisect", "--")
    assert "needs quotes" in lab.refusal("sweep", "--build", "make", "all")
    assert "cannot name a project" in lab.refusal("sweep", "--name", "../x", "--", "true")
    assert "source = git" in lab.refusal("bisect", "--axis", "git", "--", "true")
    lab.script("true", "proj.sh")
    assert "another --name" in lab.refusal("sweep", "--probes", lab.probes, "--", "true")
    (cell, _) = on_lib(lab, "--build", "mkae")
    assert outcome(cell) == "error" and "mkae: command not found" in cell["reason"]
    on_lib(lab, "--build", "make")
    assert lab.verdict("proj")["status"] == "bad"
    assert "No targets specified" in lab.run("first-bad", "proj").stdout
    lab.cwd = root / "b"
    assert "is a build directory" in lab.refusal("bisect", "--", "true")


def test_a_build_that_is_interrupted_is_not_built_upon(lab):
    lab.axis([1])
    begun = lab.root / "begun"
    rule = (
        f"out:\n\techo half > out; test -e {begun} || (touch {begun}; sleep 60)\n\techo whole > out"
    )
    lab.project({"Makefile": rule})
    words = ["--build", "make", "--", "grep", "whole", "out"]
    with lab.start("sweep", "--axis", "lib", *words) as sweep:
        wait_until(begun.exists)
        sweep.send_signal(signal.SIGINT)
        assert "stopped" in sweep.communicate()[1]
    assert lab.trial_count() == 0
    assert outcome(on_lib(lab, *words)[0]) == "pass"


def test_trees_stay_within_the_caches_cap(lab):
    lab.axis([1, 2, 3, 4])
    lab.configure("[cubisect]\ncache-mib = 3")
    (lab.project({}) / "data").write_bytes(os.urandom(1 << 20))
    for _ in range(2):
        assert [outcome(cell) for cell in on_lib(lab, "--", "test", "-s", "data")] == ["pass"] * 4
        assert 1 <= len(list(lab.home.glob("cache/trees/*/work"))) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_the_copy_equals_the_project_after_any_edits(lab, seed):
    lab.axis([1])
    root, chance = lab.project({}), random.Random(seed)
    listing = "find . -mindepth 1 \\( -type f -exec cksum {} + \\) -o -printf '%y %p %l\\n' | sort"
    names = ["a.cu", "b.h", "c d.txt", "é\t.py", "d", "d/e.cu", "d/f", "CMakeLists.txt"]
    for _ in range(6):
        for name in chance.sample(names, 3):
            path = root / name
            if path.parent.is_symlink() or path.parent.is_file():
                path.parent.unlink()
            path.parent.mkdir(exist_ok=True)
            subprocess.run(["rm", "-rf", path], check=True)
            edit = chance.choice(["write", "write", "link", "remove"])
            if edit == "write":
                path.write_text(str(chance.random()))
            elif edit == "link":
                path.symlink_to("elsewhere")
        on_lib(lab, "--", f"{listing} > {lab.root}/copy")
        own = subprocess.run(listing, shell=True, cwd=root, capture_output=True, env=lab.env)
        assert (lab.root / "copy").read_bytes() == own.stdout


def test_a_tree_is_copied_once(lab):
    lab.axis([1])
    lab.project({f"d{n % 20}/{n}.h": str(n) for n in range(2000)})
    on_lib(lab, "--", "true")
    (copy,) = lab.home.glob("cache/trees/*/work/proj")
    before = snapshot(copy)
    time.sleep(0.05)
    lab.project({"new.cu": ""})
    on_lib(lab, "--trials", "3", "proj")
    assert {
        path: state for path, state in snapshot(copy).items() if path.name != "new.cu"
    } == before


def test_a_typed_project_that_is_gone_does_not_spoil_a_comparison(lab):
    lab.axis([1, 2])
    lab.script("true")
    lab.run("sweep")
    root = lab.project({})
    on_lib(lab, "--", "true")
    lab.cwd = lab.root
    root.rmdir()
    assert lab.json("compare", "1", "2")["safe"]
    assert "is gone" in lab.refusal("first-bad", "proj")
