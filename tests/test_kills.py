"""kill -9 at seeded moments, of the command or of any process of ours below it."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from harness import LONG, answer, marked, wait_until
from mirror import Mirror, archive
from service import Daemon
from test_formats import DATA
from test_pack import NEWER, carry

pytestmark = pytest.mark.long
MOMENTS = 40 if LONG else 3
EXIT_SIGNAL = 35  # the field of /proc/PID/stat, counted from the one after the name


def ours_below(root):
    """The process, and those of its descendants that run one of our programs."""
    parents, found = {}, [root]
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, rest = stat.read_text().split("(", 1)[1].rsplit(")", 1)
            # At exit, LeakSanitizer clones a task with its process's name and no exit signal. If
            # that task is killed, the process waits for it for ever.
            is_leak_check = rest.split()[EXIT_SIGNAL] == "0"
            if name.startswith(("cubisect", "keeper")) and not is_leak_check:
                parents[int(stat.parent.name)] = int(rest.split()[1])
    for pid in found:
        found += sorted(child for child, parent in parents.items() if parent == pid)
    return found


def stored(lab):
    """The trials that a reader can see now."""
    with suppress(sqlite3.OperationalError):
        return set(lab.sql("SELECT cell_id, uid, outcome FROM trials"))
    return set()


def trial_of(lab, command, probes, finish=None):
    """Kills `command` at each moment, in a copy of the home, and then has it finish."""
    finish = finish or command
    pristine = shutil.copytree(lab.home, lab.root / "pristine", symlinks=True)
    start = time.monotonic()
    lab.run(*finish)
    took = time.monotonic() - start
    undisturbed = [answer(lab.verdict(probe)) for probe in probes]
    rng, killed = random.Random(command[0]), 0
    for _ in range(MOMENTS * 10):
        shutil.rmtree(lab.home)
        shutil.copytree(pristine, lab.home, symlinks=True)
        with lab.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(rng.uniform(0, took))
            seen = stored(lab) if (lab.home / "cubisect.db").exists() else set()
            family = ours_below(process.pid)
            with suppress(ProcessLookupError):
                killed += process.poll() is None
                os.kill(rng.choice([process.pid, rng.choice(family)]), signal.SIGKILL)
            if command[0] == "serve":
                time.sleep(0.1)
                process.kill()
        wait_until(lambda: not lab.processes())
        lab.run(*finish)
        assert lab.sql("PRAGMA integrity_check") == [("ok",)]
        assert lab.sql("SELECT count(*) FROM standing_trials") == lab.sql(
            "SELECT sum(count) FROM tallies"
        )
        assert seen <= stored(lab)
        assert [answer(lab.verdict(probe)) for probe in probes] == undisturbed
        mixed = (
            "SELECT cell_id FROM tallies WHERE outcome != 'error' GROUP BY 1 HAVING count(*) > 1"
        )
        assert lab.sql(mixed) == []
        assert [*lab.home.glob("cache/tmp/*"), *lab.home.glob("store/.staging/*")] == []
        if killed == MOMENTS:
            return undisturbed
    raise AssertionError("it always ended first")


def test_fetching(lab):
    lab.env["no_proxy"] = "127.0.0.1"
    with Mirror() as mirror:
        mirror.bytes_a_second = 8e6
        for day in range(1, 7):
            files = {f"{n}.bin": os.urandom(20_000) for n in range(40)} | {"z": str(day).encode()}
            mirror.files[f"2026010{day}.tar"] = archive(files)
        where = f"url = {mirror.url}/{{date}}.tar\nsince = 2026-01-01"
        lab.configure(f"[axis lib]\nsource = url\n{where}")
        lab.script('[ "$(cat $CUBISECT_LIB_PREFIX/z)" -lt 4 ]')
        (found,) = trial_of(lab, ["bisect", "s", "--good=2026-01-01", "--bad=2026-01-06"], ["s"])
    assert found == ("regressed", "20260103", "20260104", None)


def test_compiling_and_running(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", f"// probe.compiler: nvrtc\n#if {NEWER}\n#error\n#endif\n")
    nvrtc.write("b.cu", marked("fake_fault", NEWER) + marked("fake_dawdle").split("extern")[0])
    found = trial_of(nvrtc, ["sweep"], ["a", "b"])
    assert found == [("regressed", "12.2.140", "12.4.127", None)] * 2


def test_the_daemon(lab):
    lab.axis(range(1, 7))
    lab.script("sleep 0.15; [ $V -lt 4 ]")
    found = trial_of(lab, ["serve", "--listen=127.0.0.1:0"], ["s"], ["nightly"])
    assert found == [("regressed", "3", "4", None)]
    with Daemon(lab) as daemon:
        assert daemon.status("s") == "regressed"
    assert lab.sql("SELECT count(*) FROM changes WHERE weight = 'alert'") == [(1,)]


def test_importing(nvrtc):
    nvrtc.write("a.cu", "// probe.trials: 400\n" + marked("fake_wrong", NEWER))
    nvrtc.run("sweep", "--pack", "work.pack", "--arch", "sm_90")
    found = trial_of(nvrtc, ["import", carry(nvrtc)], ["a"])
    assert found == [("regressed", "12.2.140", "12.4.127", None)]


def test_migrating(lab):
    with closing(sqlite3.connect(shutil.copy(DATA / "1.db", lab.home / "cubisect.db"))) as db, db:
        db.execute(
            """WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < 1500)
            INSERT INTO trials SELECT NULL, cell_id, uid || n, run, at, machine, outcome, stage,
            kind, symptom, alone, signature, reason, metrics, '', '[]', '' FROM trials, copies"""
        )
    found = trial_of(lab, ["first-bad", "dtor"], ["dtor", "faults"])
    assert found == [("regressed", "12.9.86", "13.0.48", None)] * 2
