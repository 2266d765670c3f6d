"""Children stay within their caps and never outlive us."""

import os
import pty
import signal

import pytest
from harness import wait_until


def test_a_hang_or_a_flood_costs_only_its_cell(lab):
    lab.axis([1])
    lab.script("sleep 600", "a.sh", "# probe.timeout: 0.3")
    lab.script("yes", "b.sh")
    lab.script("setsid sleep 600 & (sleep 600 &); kill -0 0", "c.sh")
    lab.script("kill -SEGV 0", "d.sh")
    assert lab.outcomes() == ["timeout", "limit", "pass", "crash"]
    assert lab.processes() == []
    assert len(lab.json("show", "b")["trials"][0]["log"]) < 40000


def test_being_killed_from_outside_is_not_a_failure(lab):
    lab.axis([1])
    lab.script(f"if mkdir {lab.root}/once; then kill -KILL $$; fi")
    assert lab.outcomes() == ["pass"]
    assert lab.sql("SELECT outcome FROM trials") == [("pass",)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_behind(lab, number):
    lab.axis([1, 2])
    lab.script(f"[ $V = 1 ] || {{ setsid sleep 600 & touch {lab.root}/started; sleep 600; }}")
    with lab.start("sweep", "-j1", start_new_session=True) as sweep:
        wait_until(lambda: (lab.root / "started").exists() and lab.trial_count() == 1)
        os.killpg(sweep.pid, number)
        assert sweep.wait() == -number
    if number == signal.SIGKILL:
        wait_until(lambda: not lab.processes())
    assert lab.processes() == []
    assert lab.sql("SELECT outcome FROM trials") == [("pass",)]
    lab.run("sweep", "--at", "lib=1")
    assert list((lab.home / "cache/tmp").iterdir()) == []


def test_ctrl_c_during_a_compile(nvcc):
    nvcc.write("slow.cu", "#include <thrust/sort.h>\n#include <thrust/device_vector.h>")
    with nvcc.start("sweep") as sweep:
        wait_until(lambda: any("cc1plus" in line and "slow" in line for line in nvcc.processes()))
        sweep.send_signal(signal.SIGINT)
        assert sweep.wait() == -signal.SIGINT
    assert (nvcc.processes(), nvcc.trial_count()) == ([], 0)


def test_children_get_a_scrubbed_environment(lab):
    builds = lab.axis([1])
    for name in ("bin", "lib"):
        (builds / "1" / name).mkdir()
    lab.env |= {"SECRET_TOKEN": "hunter2", "LD_LIBRARY_PATH": "/elsewhere"}
    lab.script("env; ls /proc/self/fd | xargs echo open")
    lab.run("sweep")
    log = lab.json("show", "s")["trials"][0]["log"]
    assert "hunter2" not in log and "/elsewhere" not in log
    assert f"\nPATH={builds}/1/bin:" in log and f"PYTHONPATH={builds}/1\n" in log
    assert f":{builds}/1/lib\n" in log
    assert "open 0 1 2 3\n" in log


def on_terminal(lab, *args):
    ours, theirs = pty.openpty()
    shown = b""
    with lab.start(*args, stdout=theirs, stderr=theirs):
        os.close(theirs)
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            os.close(ours)
    return shown.decode()


def test_the_matrix_on_a_terminal_and_off_it(lab):
    lab.axis([1, 2, 3])
    lab.script(r"[ $V = 1 ] || { printf 'error \033[2J'; exit 1; }")
    lab.env |= {"TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": ""}
    shown = on_terminal(lab, "sweep")
    assert "\033[32m ✓" in shown and "\033[1;31m[✗]" in shown and "running" in shown
    assert "\033[2J" not in on_terminal(lab, "show", "s") + on_terminal(lab, "first-bad", "s")
    plain = lab.run("sweep").stdout
    assert plain.isascii() and "\033" not in plain
    assert "s   +  [X]  X\n" in plain
