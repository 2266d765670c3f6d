"""Ends a test that hangs, and says what its processes were waiting for."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


def descendants():
    children = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = (entry / "stat").read_text().rpartition(")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(entry.name))
    found = list(children.get(os.getpid(), []))
    for pid in found:
        found += children.get(pid, [])
    return found


def describe(pid):
    entry = Path(f"/proc/{pid}")
    waits = [wait.read_text() for wait in entry.glob("task/*/wchan")]
    command = (entry / "cmdline").read_text(errors="replace").replace("\0", " ")
    return f"{pid} {waits} {command[:200]}"


@contextmanager
def time_limit(seconds):
    def give_up(*_):
        lines, pids = [f"still running after {seconds} s:"], descendants()
        for pid in pids:
            with suppress(OSError):
                lines.append(describe(pid))
        for pid in pids:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        pytest.fail("\n".join(lines))

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
