"""The bisect command. The search's accuracy and cost are simulated in unit/test_bisect.c."""

import shutil
import signal

import pytest
from conftest import HAS_CONDA
from harness import ROOT, answer, marked, wait_until
from test_pack import carry


def bisect(lab, *args, status=0):
    (verdict,) = lab.json("bisect", *args, status=status)["verdicts"]
    return verdict


@pytest.fixture
def hundred(lab):
    lab.axis(range(1, 101))
    return lab


def test_from_an_empty_store(lab):
    lab.configure(f"[axis toolkit]\nsource = {'conda' if HAS_CONDA else 'pip'}")
    probe = ["nvrtc-virtual-default-dtor", "--probes", ROOT / "probes"]
    report = lab.json("bisect", *probe, "--good", "12.0", "--bad", "13.4")
    assert answer(report["verdicts"][0]) == ("regressed", "12.9.86", "13.0.48", None)
    assert report["installs"] == len(list(lab.home.glob("store/nvrtc/*"))) <= 8
    assert "11.8.89" in report["verdicts"][0]["not_looked_at"]
    assert answer(lab.verdict(*probe)) == answer(report["verdicts"][0])
    shutil.rmtree(lab.home)


def test_between_bounds_it_tries_few_and_resumes_for_nothing(hundred):
    hundred.script("test $V -lt 38")
    done = hundred.run("bisect", "s", "--good", "1", "--bad", "100", "-j1")
    assert "last good 37, first bad 38" in done.stdout and "Not looked at" in done.stdout
    assert "steps left" in done.stderr
    assert len(hundred.verdict("s")["tested"]) <= 9
    count = hundred.trial_count()
    assert bisect(hundred, "s", "--good", "1", "--bad", "100")["first_bad"] == "38"
    assert hundred.trial_count() == count


def test_a_good_bound_after_the_bad_one_finds_the_fix(hundred):
    hundred.script("test $V -ge 61")
    verdict = bisect(hundred, "s", "--good", "90", "--bad", "10")
    assert answer(verdict) == ("fixed", None, None, "61")


def test_without_bounds_it_looks_between_ends_that_agree(hundred):
    hundred.script("test $V -lt 41 -o $V -gt 43")
    verdict = bisect(hundred, "s")
    assert answer(verdict) == ("fixed", "40", "41", "44")
    assert len(verdict["tested"]) + len(verdict["not_looked_at"]) == 100 > len(verdict["tested"])


def test_versions_that_cannot_be_tested_leave_a_range(hundred):
    hundred.script("case $V in 49|50) exit 125;; 51) exit 127;; esac; test $V -lt 50")
    verdict = bisect(hundred, "s", "--good", "1", "--bad", "100")
    assert answer(verdict) == ("regressed", "48", "52", None)
    assert verdict["untested"] == ["49", "50", "51"]


def test_a_flaky_probe_needs_no_rate(hundred):
    fourth = f"echo >> {hundred.root}/n$V; [ $(($(wc -l < {hundred.root}/n$V) % 4)) != 0 ]"
    hundred.script(f"[ $V -lt 70 ] || {{ {fourth}; }}")
    stopped = bisect(hundred, "s", "--good", "1", "--bad", "100", "-j1", "--budget", 15, status=3)
    assert (stopped["doubt"], stopped["first_bad"]) == ("budget", None)
    assert stopped["note"].startswith("The change is between ")
    verdict = bisect(hundred, "s", "--good", "1", "--bad", "100", "-j1")
    assert answer(verdict) == ("regressed", "69", "70", None)
    assert verdict["confidence"] >= 0.99


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("true", "--bad 8 passed all its"),
        ("false", "--good 1 fails"),
        ("exit 125", "does not show"),
    ],
)
def test_bounds_that_the_trials_contradict(lab, body, note):
    lab.axis(range(1, 9))
    lab.script(body)
    verdict = bisect(lab, "s", "--good", "1", "--bad", "8", status=3)
    assert verdict["doubt"] == "bounds" and note in verdict["note"]


def test_trials_of_what_a_name_no_longer_means_are_not_reused(lab):
    builds = lab.axis(range(1, 9))
    lab.script('test ! -e "$CUBISECT_LIB_PREFIX/bug"')
    for version in range(3, 9):
        (builds / f"{version}/bug").touch()
    assert bisect(lab, "s", "--good", "1", "--bad", "8")["first_bad"] == "3"
    for version in range(3, 6):
        (builds / f"{version}/bug").unlink()
    assert bisect(lab, "s", "--good", "1", "--bad", "8")["first_bad"] == "6"
    assert lab.verdict("s")["first_bad"] == "6"
    lab.configure("include = elsewhere")
    assert lab.verdict("s")["tested"] == []


def test_it_resumes_after_being_killed(hundred):
    pause = f"[ $V != 38 ] || ! mkdir {hundred.root}/once || sleep 600"
    hundred.script(f"{pause}; test $V -lt 38")
    with hundred.start("bisect", "s", "--good", "1", "--bad", "100") as first:
        wait_until((hundred.root / "once").exists)
        first.send_signal(signal.SIGKILL)
    wait_until(lambda: not hundred.processes())
    assert hundred.trial_count() > 3
    assert bisect(hundred, "s", "--good", "1", "--bad", "100")["first_bad"] == "38"


def test_an_axis_that_the_probe_does_not_name(nvrtc):
    builds = nvrtc.axis(range(1, 10))
    for version in range(1, 10):
        (builds / f"{version}/cuda_fp16.h").write_text(f"static_assert({version} < 6);")
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n#include <cuda_fp16.h>")
    verdict = bisect(nvrtc, "a", "--axis", "lib", "--at", "toolkit=12.4")
    assert (verdict["first_bad"], verdict["held"]["toolkit"]) == ("6", "12.4.127")
    assert nvrtc.verdict("a", "--axis", "lib")["first_bad"] == "6"


def test_by_pack_in_few_trips(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", *toolkits.versions("nvrtc")))
    lab.write("a.cu", marked("fake_wrong", "__CUDACC_VER_MAJOR__ > 12"))
    bounds = ["a", "--good", "12.0", "--bad", "13.4", "--arch", "sm_90"]
    assert bisect(lab, *bounds, status=3)["doubt"] == "waiting"
    for _ in range(2):
        assert lab.json("bisect", *bounds, "--pack", "work.pack", status=3)["packed"] > 0
        lab.run("import", carry(lab))
    assert bisect(lab, *bounds, "--pack", "work.pack")["first_bad"] == "13.0.48"


def test_what_cannot_be_bisected(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n")
    nvrtc.write("b.cu", "int x;")
    assert "--from fetches others" in nvrtc.refusal("bisect", "a", "--good", "11.8")
    assert "both 12.4.127" in nvrtc.refusal("bisect", "a", "--good", "12.4", "--bad", "12.4.1")
    assert "one version" in nvrtc.refusal("bisect", "a", "--bad", "12.2..12.6")
    assert "no [axis nope]" in nvrtc.refusal("bisect", "a", "--axis", "nope")
    assert "add --from" in nvrtc.refusal("bisect", "b")


def test_a_bound_that_cannot_be_tried_is_not_called_wrong(lab):
    lab.axis(range(1, 9))
    lab.write("s.sh", "#!/no/such/interpreter\n# probe.uses: lib\n")
    verdict = bisect(lab, "s", "--good", "1", "--bad", "8", status=None)
    assert verdict["status"] == "inconclusive" and verdict["doubt"] == "stalled"
