"""A time limit counts what a probe did, not what other work on the machine took from it."""

import os
import subprocess

import pytest

SPIN = "while time.process_time() < {}: pass"


@pytest.fixture
def loaded(lab):
    """A lab whose commands get a fifth of one core."""
    lab.axis([1])
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    plain = lab.command
    lab.command = lambda *args: [*pinned, *plain(*args)]
    hogs = [
        subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"], start_new_session=True)
        for _ in range(4)
    ]
    yield lab
    for hog in hogs:
        hog.kill()
        hog.wait()


def write(lab, limit, body):
    lab.write("a.py", f"# probe.uses: lib\n# probe.timeout: {limit}\nimport time\n{body}\n")


@pytest.mark.parametrize(
    "body",
    [
        SPIN.format(0.7),
        "start = time.time()\nwhile time.time() < start + 1.4: pass\ntime.sleep(0.8)",
    ],
    ids=["working at the limit", "asleep at the limit"],
)
def test_a_probe_gets_the_time_that_it_missed(loaded, body):
    write(loaded, 2, body)
    assert loaded.outcomes() == ["pass"]
    assert loaded.json("show", "a")["trials"][0]["metrics"]["run-seconds"] > 2


@pytest.mark.parametrize("body", [SPIN.format(600), "time.sleep(600)"], ids=["working", "asleep"])
def test_a_hang_still_ends(loaded, body):
    write(loaded, 0.3, body)
    assert loaded.outcomes() in (["timeout"], ["error"])
