"""What is asked of Slurm, on stand-ins for the features that a test cluster cannot have."""

import json
import signal
import sys

import pytest
from harness import wait_until

# It runs the tasks of an array at once, unless the file `hold` is there. `limit` is the most that
# it takes, and while `busy` is there the user's other job fills that.
SLURM = """
import json, os, subprocess, sys
from pathlib import Path
place, name, args = Path(sys.argv[0]).parent, Path(sys.argv[0]).name, sys.argv[1:]
with (place / "calls").open("a") as calls:
    print(json.dumps([name, *args]), file=calls)
if any(arg.startswith("--clusters") for arg in args) and name != "sbatch":
    print("CLUSTER: far")
if name == "sinfo":
    print("cpu* (null)\\ngpu gpu:h100:4,lscratch:100")
if name == "squeue" and (place / "hold").exists():
    print("PENDING Resources")
if name == "squeue" and (place / "busy").exists():
    (place / "busy").unlink()
    print("RUNNING")
if name == "sbatch":
    count = int(next(arg for arg in args if arg.startswith("--array")).split("-")[-1]) + 1
    if count > int((place / "limit").read_text()) or (place / "busy").exists():
        sys.exit("sbatch: error: QOSMaxSubmitJobPerUserLimit")
    for task in range(0 if (place / "hold").exists() else count):
        subprocess.run(args[-1], env=os.environ | {"SLURM_ARRAY_TASK_ID": str(task)})
"""


@pytest.fixture
def slurm(lab):
    place = lab.root / "slurm"
    place.mkdir()
    for name in ("sbatch", "sinfo", "squeue", "scancel"):
        (place / name).write_text(f"#!{sys.executable} -S{SLURM}")
        (place / name).chmod(0o755)
    (place / "limit").write_text("1000")
    (place / "calls").touch()
    lab.env["PATH"] = f"{place}:{lab.env['PATH']}"
    lab.axis([1])
    lab.script("true")
    lab.configure("[cubisect]\nexecutor = slurm")
    return place


def calls(slurm, command):
    made = map(json.loads, (slurm / "calls").read_text().splitlines())
    return [args for name, *args in made if name == command]


@pytest.mark.parametrize(
    ("options", "gres"),
    [
        ("-p gpu --gres-flags=enforce-binding", "--gres=gpu:1"),
        ("--partition=gpu --gres=lscratch:10", "--gres=lscratch:10,gpu:1"),
        ("-pgpu --gres lscratch:10 --gpu-freq=high", "--gres=lscratch:10,gpu:1"),
        ("-p gpu --gres=lscratch:10,gpu:h100:2", "--gres=lscratch:10,gpu:h100:2"),
        ("-p gpu --gres=shard:1", "--gres=shard:1"),
        ("-p gpu --gpus-per-node 2", None),
        ("-p gpu -G1", None),
        ("--time=5", None),
    ],
)
def test_a_gpu_is_asked_for_unless_the_options_do(lab, slurm, options, gres):
    lab.configure(f"slurm-options = {options}")
    assert lab.outcomes() == ["pass"]
    for args in calls(slurm, "sbatch"):
        assert [None, *(arg for arg in args if arg.startswith("--gres="))][-1] == gres


def test_jobs_on_another_cluster_are_watched_and_cancelled_there(lab, slurm):
    lab.configure("slurm-options = -M far,near")
    (slurm / "hold").touch()
    with lab.start("sweep") as sweep:
        wait_until(lambda: calls(slurm, "squeue"))
        (slurm / "hold").unlink()  # the job is lost, and only the cluster's name is printed
        wait_until(lambda: len(calls(slurm, "sbatch")) > 1)
        sweep.send_signal(signal.SIGINT)
        sweep.communicate()
    assert all("--clusters=far,near" in args for args in calls(slurm, "sinfo"))
    assert all("--clusters=far,near" in args for args in calls(slurm, "squeue"))
    assert {args[0] for args in calls(slurm, "scancel")} == {"--clusters=far", "--clusters=near"}


def test_tasks_beyond_the_submit_limit_follow_later(lab, slurm):
    lab.axis(range(2, 41))  # five tasks
    (slurm / "limit").write_text("2")
    (slurm / "busy").touch()
    done = lab.run("sweep")
    assert "your other jobs fill your limit" in done.stderr
    assert lab.sql("SELECT outcome, count(*) FROM trials GROUP BY outcome") == [("pass", 40)]


def test_a_submit_limit_of_nothing_is_reported(lab, slurm):
    (slurm / "limit").write_text("0")
    assert "QOSMaxSubmitJobPerUserLimit" in lab.refusal("sweep")
