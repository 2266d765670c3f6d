"""--slower and --metric. The probes print their figures, so that no test depends on real time."""

import subprocess

import pytest
from harness import answer, marked

METRIC = r"took ([\d.]+)"


def timed(lab, costs, line="took $COST ms", directives=""):
    """A script on an axis with a version for each cost."""
    root = lab.axis(range(1, len(costs) + 1))
    for version, cost in enumerate(costs, 1):
        (root / str(version) / "cost").write_text(str(cost))
    body = f'read -r COST < "$CUBISECT_LIB_PREFIX/cost"\necho "{line}"'
    return lab.script(body, directives=directives), root


def bisect(lab, *args, status=0):
    (verdict,) = lab.json("bisect", *args, status=status)["verdicts"]
    return verdict


def test_a_step_is_found_with_its_ratio(lab):
    timed(lab, [100, 101, 99, 104, 130, 131])
    verdict = bisect(lab, "s", "--good", "1", "--bad", "6", "--slower", "10", "--metric", METRIC)
    assert answer(verdict) == ("regressed", "4", "5", None) and verdict["baseline"] == "1"
    (failure,) = verdict["windows"][0]["signatures"]
    assert failure["kind"] == "slower"
    assert failure["reason"].startswith("1.3x as slow as 1 (99% interval 1.3 to 1.3)")
    assert answer(lab.verdict("s")) == answer(verdict)
    # Another threshold is another question.
    assert [each["outcome"] for each in lab.cells("s", "--slower=50%", "--metric", METRIC)] == [
        "pass"
    ] * 6


def test_a_slope_blames_no_version(lab):
    timed(lab, [100, 104, 108, 112, 116], directives=f"# probe.metric: {METRIC}")
    verdict = bisect(lab, "s", "--good", "1", "--bad", "5", status=3)
    assert (verdict["doubt"], verdict["first_bad"]) == ("slope", None)


@pytest.mark.parametrize("command", ["sweep", "bisect"])
def test_a_loss_after_a_gain_is_not_good(lab, command):
    timed(lab, [100, 70, 90], directives=f"# probe.metric: {METRIC}")
    lab.run(command, "s")
    verdict = lab.verdict("s")
    assert answer(verdict) == ("regressed", "2", "3", None) and verdict["baseline"] == "2"


@pytest.mark.parametrize(
    "costs, options",
    [
        (["950 us", "1.2 ms"], []),
        (["1,000.5", "1,300"], []),
        (["9e2", "1.2e3"], []),
        (["1.2 GB/s", "900 MB/s"], []),
        (["120 points", "90 points"], ["--better", "higher"]),
    ],
)
def test_units_and_directions(lab, costs, options):
    timed(lab, costs, line="took 1 to warm up, then took $COST")
    lab.run("sweep", "s", "--metric", METRIC, *options)
    assert answer(lab.verdict("s")) == ("regressed", "1", "2", None)


@pytest.mark.parametrize("cost, why", [("", "no match"), ("0", "above 0"), ("1,5", "whole")])
def test_a_version_without_a_figure_is_not_good(lab, cost, why):
    timed(lab, [100, cost], directives=f"# probe.metric: {METRIC}")
    assert why in lab.cells("s")[1]["reason"]
    assert lab.verdict("s")["doubt"] == "errors"


def test_a_crash_is_found_where_nothing_is_slower_and_set_apart_where_something_is(lab):
    _, root = timed(lab, [100, 100, 100])
    body = '[ $V != 2 ] || exit 1; echo "took $(cat "$CUBISECT_LIB_PREFIX/cost")"'
    lab.script(body, directives=f"# probe.metric: {METRIC}")
    lab.run("sweep")
    assert answer(lab.verdict("s")) == ("fixed", "1", "2", "3")
    (root / "4").mkdir()
    (root / "4/cost").write_text("150")
    lab.run("sweep")
    verdict = lab.verdict("s")
    assert answer(verdict) == ("regressed", "3", "4", None)
    assert verdict["failed_differently"] == ["2"]


def test_the_nightly_run_alerts_once_and_keeps_its_baseline(lab, hook):
    _, root = timed(lab, [100, 100], directives=f"# probe.metric: {METRIC}")
    lab.configure("[cubisect]\nrecent-versions = 2")
    lab.run("nightly")
    for version in ("3", "4"):
        (root / version).mkdir()
        (root / version / "cost").write_text("140")
        lab.run("nightly")
    assert hook.events() == [("regression", "2", "3")]
    # Neither a question from a slow version nor the loss of the fast ones makes it look mended.
    lab.run("bisect", "s", "--good", "3", "--bad", "4", status=3)
    lab.run("nightly")
    subprocess.run(["rm", "-r", root / "1", root / "2"], check=True)
    assert {cell["outcome"] for cell in lab.cells("s")} == {"skip"}
    assert hook.events() == [("regression", "2", "3")]
    assert lab.run("gate", "4", "--axis", "lib", status=None).returncode != 0


def test_kernels_take_turns_by_pack_too(nvrtc):
    nvrtc.write("k.cu", marked("fake_slow", "__CUDACC_VER_MINOR__ >= 4"))
    nvrtc.run("sweep", "k", "--slower", "20", "--pack", "p", "--arch", "sm_90")
    nvrtc.fake_gpu()
    subprocess.run(["sh", "p"], cwd=nvrtc.cwd, env=nvrtc.env, check=True, capture_output=True)
    nvrtc.run("import", "p.results")
    verdict = nvrtc.verdict("k")
    assert answer(verdict) == ("regressed", "12.2.140", "12.4.127", None)
    assert "kernel-ms is 5 against 1" in verdict["versions"][1]["reason"]
    explanation = nvrtc.json("explain", "k")
    assert [each["result"] for each in explanation["experiments"][:2]] == ["fails", "passes"]
    assert "Registers go from" in str(explanation["claims"])
    assert "cannot be reduced" in nvrtc.run("reduce", "k", status=2).stderr


def test_a_timed_build_starts_from_nothing_each_time(lab):
    timed(lab, [100, 150])
    lab.project({"build.sh": 'mkdir made && echo "took $(cat "$CUBISECT_LIB_PREFIX/cost")"'})
    lab.run("sweep", "--axis", "lib", "--build", "sh build.sh", "--metric", METRIC)
    (window,) = lab.verdict("proj")["windows"]
    assert (window["first_bad"], window["signatures"][0]["stage"]) == ("2", "compile")


@pytest.mark.parametrize(
    "options, why",
    [
        (["--slower", "fast"], "a percentage"),
        (["--slower", "0"], "a percentage"),
        (["--metric", "("], "not a regular expression"),
        (["--better", "higher"], "about a metric"),
        (["--slower", "5", "--symptom", "x"], "not both"),
        (["--slower", "5", "--axis", "driver"], "two drivers"),
    ],
)
def test_refusals(lab, options, why):
    timed(lab, [1, 2])
    assert why in lab.refusal("bisect", "s", *options)
