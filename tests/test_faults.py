"""Trouble with the machine is an error, never a failure, and the next run is as good as any."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BUILD, LONG, answer, marked, outcome, wait_until
from service import Daemon
from test_git_axis import Repo
from test_pack import NEWER

REGRESSED = ("regressed", "2", "3", None)


@pytest.fixture
def mounts(lab):
    """Runs the lab's commands where it can mount things. Gives a shell there."""
    holder = subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", "echo ready; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        plain = lab.command
        lab.command = lambda *args: [*enter, *plain(*args, "--probes", lab.probes)]
        yield lambda line: subprocess.run(
            [*enter, "sh", "-c", line], capture_output=True, text=True
        )


def small_home(lab, shell, mib):
    settings = (lab.home / "cubisect.ini").read_text()
    assert shell(f"mount -t tmpfs -o size={mib}m none {lab.home}").returncode == 0
    shell(f"cat > {lab.home}/cubisect.ini <<'END'\n{settings}\nEND")


def inside(lab, shell, statement):
    database = f"sqlite3.connect('{lab.home}/cubisect.db')"
    code = f"import sqlite3; print({database}.execute({statement!r}).fetchall())"
    return shell(f"{sys.executable} <<'END'\n{code}\nEND").stdout.strip()


@pytest.mark.long
def test_a_full_disk(nvrtc, mounts):
    nvrtc.axis([1, 2, 3])
    nvrtc.script("head -c 200000 /dev/zero 2>/dev/null >file && [ $V -lt 3 ]")
    nvrtc.write("a.cu", f"// probe.compiler: nvrtc\n#if {NEWER}\n#error\n#endif\n")
    rng = random.Random(1)
    for room in [0, 1150, *(rng.randrange(2000) for _ in range(30 if LONG else 1))]:
        small_home(nvrtc, mounts, 8)
        mounts(f"head -c {8192 - room}k /dev/zero > {nvrtc.home}/ballast")
        done = nvrtc.run("sweep", status=None)
        assert done.returncode in (0, 2) and (
            room or "No space" in done.stderr or "full" in done.stderr
        )
        mounts(f"rm {nvrtc.home}/ballast")
        nvrtc.run("sweep")
        assert answer(nvrtc.verdict("s")) == REGRESSED
        assert answer(nvrtc.verdict("a")) == ("regressed", "12.2.140", "12.4.127", None)
        assert inside(nvrtc, mounts, "PRAGMA integrity_check") == "[('ok',)]"
        assert (
            inside(nvrtc, mounts, "SELECT count(*) FROM tallies WHERE outcome = 'fail'") == "[(3,)]"
        )
        mounts(f"umount {nvrtc.home}")


def test_a_probe_that_fills_its_directory_costs_only_its_cell(lab, mounts):
    lab.axis([1, 2])
    lab.script("cat /dev/zero >one 2>/dev/null", "a.sh")
    lab.script("for n in $(seq 9999); do head -c 100k /dev/zero >$n 2>&- || exit 1; done", "b.sh")
    lab.script(
        "for n in $(seq 20); do head -c 100k /dev/zero >file 2>&- || exit 1; sleep 0.02; done",
        "c.sh",
    )
    small_home(lab, mounts, 64)
    assert lab.outcomes("-j4") == ["error"] * 4 + ["pass"] * 2


def test_a_read_only_home_still_answers(lab, mounts):
    lab.axis([1, 2, 3])
    lab.script("[ $V -lt 3 ]")
    lab.run("sweep")
    assert mounts(f"mount --bind -o ro {lab.home} {lab.home}").returncode == 0
    assert answer(lab.verdict("s")) == REGRESSED
    for command in ("sweep", "bisect s", "nightly", "serve"):
        assert "Read-only file system" in lab.refusal(*command.split())


def test_any_damage_to_the_cache_changes_no_outcome(lab, toolkits):
    lab.shared = None
    lab.use(*toolkits.get("nvrtc", "12.2.140", "12.4.127"))
    lab.fake_gpu()
    lab.write("a.cu", "#include <cubisect.h>\n" + marked("fake_wrong", NEWER))
    lab.write("b.cu", f"// probe.compiler: nvrtc\n#if {NEWER}\n#error\n#endif\n")
    rng = random.Random(2)
    for _ in range(4):
        assert lab.outcomes() == ["pass", "wrong-result", "pass", "compile-error"]
        for path in sorted(path for path in lab.home.glob("cache/**/*") if path.is_file()):
            data = path.read_bytes()
            harm = rng.choice([None, data[: len(data) // 2], data.replace(b"1", b"2", 1), data])
            path.unlink() if harm is None else path.write_bytes(harm)
    assert lab.sql("SELECT count(*) FROM cells") == [(4,)]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_toolkit_that_changes_in_mid_run(lab, toolkits, replaced):
    old, new = toolkits.get("nvrtc", "12.2.140", "12.4.127")
    place = lab.root / "cuda/lib"

    def install(toolkit):
        place.mkdir(parents=True)
        shutil.copy(next(toolkit.rglob("lib/libnvrtc.so.12")), place)
        for builtins in toolkit.rglob("lib/libnvrtc-builtins.so.12.?"):
            shutil.copy(builtins, place)

    install(old)
    lab.use(place.parent)
    for number in range(40):
        lab.write(
            f"{number}.cu",
            f"// probe.compiler: nvrtc\n#if {NEWER}\n#error\n#endif\n//{number}",
        )
    with lab.start("sweep", "--json", "-j1") as sweep:
        wait_until(lambda: list(lab.home.glob("cache/entries/*")))
        sweep.send_signal(signal.SIGSTOP)  # held still, so that most compiles are yet to come
        shutil.rmtree(place)
        if replaced:
            install(new)
        sweep.send_signal(signal.SIGCONT)
        cells = json.loads(sweep.communicate()[0])["cells"]
    assert {outcome(cell) for cell in cells} - {"pass"} == {"error"}
    shutil.rmtree(place, ignore_errors=True)
    install(old)
    assert lab.outcomes("0", "39") == ["pass"] * 2 and lab.verdict("39")["status"] == "good"


@pytest.mark.parametrize("harm", ["rm -r $P", "echo 1 > $P/code"])
def test_a_build_that_changes_in_mid_run(lab, harm):
    builds = lab.axis([1])
    (builds / "1/code").write_text("0")
    lab.script(f"P=$CUBISECT_LIB_PREFIX; {harm}; exit $(cat $P/code || echo 1)")
    (cell,) = lab.cells()
    assert cell["outcome"] == "error" and "removed or replaced" in cell["reason"]


def use_clock(lab):
    """Gives a function that sets the lab's clock so many days from the true one."""
    lab.env |= {
        "LD_PRELOAD": str(BUILD / "tests/libfake-clock.so"),
        "FAKE_CLOCK": str(lab.root / "clock"),
    }

    def step(days):
        (lab.root / "clock.new").write_text(str(int(days * 86400)))
        (lab.root / "clock.new").replace(lab.root / "clock")

    return step


def test_the_clock_steps(lab):
    step, builds = use_clock(lab), lab.axis([1, 2, 3])
    lab.script("[ ! -e $CUBISECT_LIB_PREFIX/bug ]")
    step(400)
    lab.run("nightly")
    step(-400)
    (builds / "3/bug").touch()
    assert [change["event"] for change in lab.json("nightly")["changes"]] == ["regression"]
    assert answer(lab.verdict("s")) == REGRESSED
    assert lab.sql("SELECT min(id) FROM runs")[0][0] > (time.time() + 399 * 86400) * 1e6


@pytest.mark.parametrize(
    ("setting", "code"), [("context", 46), ("context", 2), ("init", 100), ("init", 999)]
)
def test_a_gpu_that_goes_in_mid_run(nvrtc, setting, code):
    driver = nvrtc.fake_gpu()
    nvrtc.write("a.cu", "// probe.timeout: 60\n" + marked("fake_hang"))
    with nvrtc.start("sweep", "--json") as sweep:
        wait_until(lambda: (driver / "contexts").exists() and (driver / "contexts").read_text())
        (driver / setting).write_text(str(code))
        os.kill(int((driver / "contexts").read_text().split()[0]), signal.SIGKILL)
        cells = json.loads(sweep.communicate()[0])["cells"]
    assert [outcome(cell) for cell in cells] == ["error"] * 3


@pytest.mark.long
@pytest.mark.skipif(not LONG, reason="takes half of the machine's memory; see tests/long.sh")
def test_a_probe_that_eats_memory_costs_only_its_cell(lab):
    lab.axis([1])
    lab.write("a.py", "# probe.uses: lib\nheld = []\nwhile True: held.append(b'x' * 2**26)")
    lab.script("sleep 1")
    assert lab.outcomes() == ["out-of-memory", "pass"]


def test_commands_and_the_daemon_on_one_home(lab, hook):
    repo = Repo(lab.root / "repo")
    commits = [repo.commit(files={"bug": ""} if number == 5 else {}) for number in range(9)]
    lab.configure(f"[axis lib]\nsource = git\nurl = file://{repo.path}")
    lab.script("[ ! -e $CUBISECT_LIB_PREFIX/bug ]")
    lab.run("fetch", "lib", commits[0])
    commands = [
        "sweep",
        "bisect s",
        "fetch lib all",
        "nightly",
        "first-bad s",
        "export site",
        "backup b.db",
    ]
    with Daemon(lab) as daemon, ThreadPoolExecutor(len(commands)) as pool:
        for done in pool.map(lambda line: lab.run(*line.split(), status=None), commands):
            assert done.returncode in (0, 3), done.stderr
        lab.run("nightly")
        assert daemon.status("s") == "regressed"
    assert answer(lab.verdict("s")) == ("regressed", commits[4], commits[5], None)
    assert lab.sql("PRAGMA integrity_check") == [("ok",)]
    assert lab.sql("SELECT count(*) FROM trials WHERE outcome NOT IN ('pass', 'fail')") == [(0,)]
    assert len({body["id"] for _, body in hook.taken}) == 1


def test_a_git_copy_outlives_a_killed_fetch(lab):
    repo = Repo(lab.root / "repo")
    repo.commit()
    lab.configure(f"[axis lib]\nsource = git\nurl = file://{repo.path}")
    lab.run("fetch", "lib")
    (copy,) = lab.home.glob("cache/git/*/refs/heads")
    (copy / "main.lock").touch()
    newest = repo.commit()
    assert lab.json("fetch", "lib")["lib"][0]["version"] == newest
