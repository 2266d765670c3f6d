"""A real Slurm, whose nodes have no GPU: scripts, and kernels on the fake driver."""

import json
import signal

import pytest
from cluster import AVAILABLE, Cluster
from harness import answer, marked, outcome, wait_until
from service import Daemon
from test_pack import NEWER

pytestmark = pytest.mark.xdist_group("slurm")


@pytest.fixture(scope="module")
def started():
    if not AVAILABLE:
        pytest.skip("needs slurm-wlm and munge")
    cluster = Cluster()
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(started, lab):
    started.mend()
    lab.env["SLURM_CONF"] = str(started.conf)
    yield started
    wait_until(lambda: not lab.processes())
    assert started.jobs() == [] and list(lab.home.glob("slurm/*")) == []


def use_slurm(lab, settings=""):
    lab.configure(f"[cubisect]\nexecutor = slurm\n{settings}")


def gated(lab, count=16):
    """Cells that note their start and then wait for the file `open`. Eight make a task."""
    lab.axis(range(1, count + 1))
    lab.script(
        f"echo $V >> {lab.root}/started; trap 'exit 1' TERM\n"
        f"until [ -e {lab.root}/open ]; do sleep 0.05; done"
    )
    (lab.root / "started").touch()
    use_slurm(lab)
    return lambda: (lab.root / "started").read_text().split()


def stored(lab):
    return lab.sql("SELECT outcome, count(*), count(DISTINCT cell_id) FROM trials GROUP BY outcome")


def test_outcomes_equal_the_local_ones(cluster, lab):
    lab.axis(range(1, 13))
    lab.script("case $V in 2) exit 125;; 3) exit 127;; [5-8]) exit 1;; 9) kill -SEGV $$;; esac")
    local = lab.outcomes(), answer(lab.verdict("s"))
    (lab.home / "cubisect.db").unlink()
    use_slurm(lab)
    assert (lab.outcomes(), answer(lab.verdict("s"))) == local
    assert lab.sql("SELECT DISTINCT machine FROM trials ORDER BY 1") == [("n1",), ("n2",)]
    assert "the default partition takes our jobs" in lab.run("doctor", status=None).stdout


def test_bisect_and_explain(cluster, lab):
    lab.axis(range(1, 5))
    lab.script("[ $V -lt 3 ]")
    use_slurm(lab)
    (verdict,) = lab.json("bisect", "s")["verdicts"]
    assert answer(verdict) == ("regressed", "2", "3", None)
    assert lab.json("explain", "s")["complete"]
    assert {name for (name,) in lab.sql("SELECT machine FROM trials")} <= {"n1", "n2"}


def test_lost_and_cancelled_tasks_are_tried_again_and_count_once(cluster, lab):
    begun = gated(lab)
    with lab.start("sweep", "--json") as sweep:
        wait_until(lambda: len(begun()) == 4)
        cluster.kill("n2")
        cluster.ask("scancel", "--nodelist=n1")  # by SIGTERM, as preemption and time limits do
        wait_until(lambda: len(begun()) > 4)
        (lab.root / "open").touch()
        out, err = sweep.communicate()
    assert [outcome(cell) for cell in json.loads(out)["cells"]] == ["pass"] * 16
    assert stored(lab) == [("pass", 16, 16)] and "ended without an answer" in err


def test_a_restart_takes_over_the_jobs_in_flight(cluster, lab):
    begun = gated(lab, 8)
    with Daemon(lab) as daemon:
        wait_until(lambda: len(begun()) == 2)
    assert len(cluster.jobs()) == 1
    with Daemon(lab) as daemon:
        wait_until(lambda: "taking over 8 cells" in daemon.log())
        daemon.end(signal.SIGKILL)
    (lab.root / "open").touch()
    assert lab.outcomes() == ["pass"] * 8
    assert len(begun()) == 8 and stored(lab) == [("pass", 8, 8)]


@pytest.mark.parametrize("command", [["sweep"], ["serve", "--listen", "127.0.0.1:0"]])
def test_ctrl_c_cancels(cluster, lab, command):
    begun = gated(lab, 24)
    with lab.start(*command) as process:
        wait_until(begun)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert cluster.jobs() == [] and stored(lab) == []


def test_each_result_has_its_nodes_gpu_and_driver(cluster, nvrtc):
    nodes = {"n1": ("One", "999.1.0"), "n2": ("Two", "999.2.0")}
    for node, (name, version) in nodes.items():
        (cluster.dir / node).symlink_to(nvrtc.fake_gpu(version, name=name))
    del nvrtc.env["LD_LIBRARY_PATH"]
    nvrtc.write("a.cu", "// probe.trials: 400\n" + marked("fake_print", NEWER))
    use_slurm(nvrtc)
    done = nvrtc.run("sweep", "--json")
    assert "is left out: it has" in done.stderr
    assert len({cell["gpu"] for cell in json.loads(done.stdout)["cells"]}) == 1
    use_slurm(nvrtc, "slurm-constraints = kind-n1 kind-n2")
    assert [cell["gpu"] for cell in nvrtc.cells("--trials", 1)] == ["One"] * 3 + ["Two"] * 3
    query = """SELECT DISTINCT machine, gpu, json_extract(versions, '$.driver')
        FROM trials JOIN cells ON cells.id = cell_id"""
    assert {node: tuple(rest) for node, *rest in nvrtc.sql(query)} == nodes


def test_a_site_that_refuses_us(cluster, lab):
    lab.axis([1])
    lab.script("true")
    use_slurm(lab, "slurm-partitions = nowhere")
    assert "cannot submit to partition nowhere: sbatch" in lab.refusal("sweep")
    assert "nowhere" in lab.run("doctor", status=None).stdout and lab.trial_count() == 0
    use_slurm(lab, "slurm-partitions = nowhere, all")
    assert [outcome(cell) for cell in lab.json("sweep", status=2)["cells"]] == ["pass"]
    lab.configure("executor = slrum")
    assert "local or slurm" in lab.refusal("sweep")


def test_a_project_is_built_here_and_tried_on_a_node(cluster, lab):
    lab.axis([1, 2])
    lab.project({"make.sh": "echo $CUBISECT_LIB_VERSION > built\n"})
    use_slurm(lab)
    test = '[ -n "$SLURM_JOB_ID" ] && [ $(cat built) = 1 ]'
    words = ("--axis", "lib", "--build", "sh make.sh", "--", test)
    assert lab.outcomes(*words) == ["pass", "exit"]
