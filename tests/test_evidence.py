"""The rules of evidence, with scripts on an axis of directories."""

import shutil

import pytest
from harness import answer


@pytest.mark.parametrize(
    ("history", "wanted"),
    [
        ("pppp", ("good", None, None, None)),
        ("ffff", ("bad", None, None, None)),
        ("ppff", ("regressed", "2", "3", None)),
        ("ffpp", ("fixed", None, None, "3")),
        ("pfpp", ("fixed", "1", "2", "3")),
        ("pfpf", ("regressed", "3", "4", None)),
        ("psef", ("regressed", "1", "4", None)),
        ("ssff", ("bad", None, None, None)),
        ("sess", ("inconclusive", None, None, None)),
    ],
)
def test_histories(lab, history, wanted):
    lab.axis([1, 2, 3, 4])
    codes = " ".join(str({"p": 0, "f": 1, "s": 125, "e": 127}[step]) for step in history)
    lab.script(f"codes=(x {codes}); exit ${{codes[V]}}")
    assert "".join(cell["outcome"][0] for cell in lab.cells()) == history
    verdict = lab.verdict("s")
    assert answer(verdict) == wanted
    assert len(verdict["windows"]) == len([run for run in history.split("p") if "f" in run])


def test_a_gap_is_never_called_exact(lab):
    lab.axis([1, 2, 3, 4, 10])
    lab.script("case $V in 1|10) exit 0;; 2) exit 125;; esac; exit 1")
    lab.run("sweep", "--at", "lib=1..3,10")
    verdict = lab.verdict("s")
    assert (verdict["untested"], verdict["skipped"]) == (["2"], ["2"])
    assert verdict["windows"][0]["untested_after"] == ["4"]
    assert (
        "first bad 3 (2 not tested); last bad 3, fixed in 10 (" in lab.run("first-bad", "s").stdout
    )
    lab.run("sweep")
    assert "first bad 3 (2 not tested); last bad 4, fixed in 10" in lab.run("first-bad", "s").stdout


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("exit 3", "exit"),
        ("exit 126", "error"),
        ("no-such-command", "error"),
        ("kill -SEGV $$", "crash"),
        ("sh -c 'kill -ABRT $$'; exit $?", "crash"),
        ("echo 'an illegal memory access was encountered'", "cuda-error"),
        ("echo CUDA_ERROR_LAUNCH_FAILED >&2", "cuda-error"),
        ("echo cudaErrorInvalidDeviceFunction; exit 1", "cuda-error"),
        ("echo 'cudaError_t cudaSuccess: no error, 0 invalid arguments'", "pass"),
        ("echo 'CUDA driver version is insufficient for CUDA runtime version'; exit 1", "skip"),
        ("echo 'CUDA-capable device(s) is/are busy or unavailable'; exit 1", "error"),
        ("echo cudaErrorECCUncorrectable; exit 1", "error"),
        ("echo 'x: No space left on device'; exit 1", "error"),
        ("python3 -c 'import no_such_package'", "skip"),
        (r"printf '\xff\0 device-side assert triggered'", "cuda-error"),
    ],
)
def test_how_a_script_ends(lab, body, wanted):
    lab.axis([1])
    lab.script(body)
    assert lab.outcomes() == [wanted]


def test_other_failures_never_form_the_boundary(lab):
    lab.axis([1, 2, 3, 4])
    lab.script("case $V in 2) echo oops; exit 1;; 3) echo 'bad lane';; 4) echo 'bad sum';; esac")
    assert lab.outcomes("--symptom", "^bad") == ["pass", "exit", "wrong-result", "wrong-result"]
    verdict = lab.verdict("s")
    assert answer(verdict) == ("regressed", "1", "3", None)
    assert verdict["failed_differently"] == verdict["untested"] == ["2"]
    assert [each["from"] for each in verdict["windows"][0]["signatures"]] == ["3", "4"]
    assert "The failure changes on 4" in lab.run("first-bad", "s").stdout


def test_drifting_diagnostics_are_one_signature(lab):
    lab.axis([1, 2, 3])
    lab.script('[ $V = 1 ] || { echo "/v$V/a.h($V): error: in ns_$V"; exit 1; }')
    lab.run("sweep")
    assert len(lab.verdict("s")["windows"][0]["signatures"]) == 1


def test_a_failing_control_skips_unless_an_older_version_passes_it(lab):
    lab.axis([1, 2, 3, 4])
    lab.script("test $V = 2", directives="# probe.control: test $((CUBISECT_LIB_VERSION % 2)) = 0")
    assert lab.outcomes() == ["skip", "pass", "missing", "exit"]


def test_requirements_skip(lab):
    lab.axis(["1.9", "2.0", "2.5", "3.0"])
    lab.script("true", directives="# probe.requires: lib>=2 lib<3")
    lab.script("true", "t.sh", "# probe.requires: gpu")
    assert lab.outcomes() == ["skip", "pass", "pass", "skip"] + ["skip"] * 4


def test_a_boundary_is_confirmed_once(lab):
    lab.axis(range(1, 9))
    lab.script(f"echo $V >> {lab.root}/log; test $V -lt 4")
    lab.run("sweep")
    assert sorted((lab.root / "log").read_text().split()) == list("1233445678")
    assert lab.json("sweep")["runs"] == 8


def test_a_boundary_among_the_versions_that_at_leaves_is_confirmed(lab):
    lab.axis([1, 2, 3, 4])
    lab.script("test $V -lt 3")
    lab.run("sweep", "--at", "lib=2..3")
    ends = ["--at", "lib=1", "--at", "lib=4"]
    lab.run("sweep", *ends)
    [verdict] = lab.json("first-bad", "s", *ends)["verdicts"]
    assert (verdict["status"], verdict["last_good"], verdict["first_bad"]) == (
        "regressed",
        "1",
        "4",
    )


def test_a_failure_that_does_not_repeat_is_no_boundary(lab):
    lab.axis([1, 2, 3])
    lab.script(f"[ $V != 3 ] || ! mkdir {lab.root}/once")
    lab.run("sweep")
    verdict = lab.verdict("s")
    assert answer(verdict) == ("inconclusive", None, None, None)
    assert (verdict["doubt"], verdict["windows"]) == ("flaky", [])


def test_enough_trials_place_a_flaky_failure(lab):
    lab.axis([1, 2, 3, 4])
    body = f"echo >> {lab.root}/$V; [ $V -lt 3 ] || [ $(($(wc -l < {lab.root}/$V) % 3)) != 0 ]"
    lab.script(body, directives="# probe.trials: 24")
    lab.run("sweep", "-j1")
    verdict = lab.verdict("s")
    assert answer(verdict) == ("regressed", "2", "3", None)
    assert verdict["confidence"] >= 0.99
    assert verdict["failure_rate"] == pytest.approx(1 / 3)
    assert "Fails only at times on 3 (8 of 24)" in lab.run("first-bad", "s").stdout


def test_editing_starts_a_new_row_and_keeps_history(lab):
    lab.axis([1, 2])
    lab.write("f/probe.sh", "# probe.uses: lib\n. ./helper.sh")
    lab.write("f/helper.sh", "test $CUBISECT_LIB_VERSION = 1")
    lab.run("sweep")
    before = lab.trial_count()
    lab.write("f/helper.sh", "true")
    assert lab.verdict("f")["status"] == "inconclusive"
    lab.run("sweep")
    assert lab.verdict("f")["status"] == "good"
    assert lab.trial_count() == before + 2
    lab.write("f/helper.sh", "test $CUBISECT_LIB_VERSION = 1")
    assert lab.verdict("f")["first_bad"] == "2"
    shutil.rmtree(lab.probes / "f")
    assert "file is gone" in lab.verdict("f")["note"]


def test_a_version_rebuilt_in_place_is_judged_afresh(lab):
    builds = lab.axis([1, 2])
    (builds / "2/broken").touch()
    lab.script('test ! -e "$CUBISECT_LIB_PREFIX/broken"')
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "regressed"
    (builds / "2/broken").unlink()
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"


def test_one_axis_varies_at_a_time(lab):
    lab.axis([1, 2, 3])
    lab.axis([7, 8], "my-dep")
    lab.script("[ $V$CUBISECT_MY_DEP_VERSION != 38 ]", directives="# probe.uses: my-dep")
    pairs = {(cell["versions"]["lib"], cell["versions"]["my-dep"]) for cell in lab.cells()}
    assert pairs == {("1", "8"), ("2", "8"), ("3", "8"), ("3", "7")}
    along_lib, along_dep = lab.json("first-bad", "s")["verdicts"]
    assert (along_lib["first_bad"], along_lib["held"]["my-dep"]) == ("3", "8")
    assert (along_dep["first_bad"], along_dep["held"]["lib"]) == ("8", "3")
    assert lab.outcomes("--at", "my-dep=7") == ["pass"] * 3
    assert lab.verdict("s", "--axis", "lib", "--at", "my-dep=8")["first_bad"] == "3"
    assert "there are: 7 8" in lab.refusal("sweep", "--at", "my-dep=9")


def test_check_exits_one_only_on_news(lab):
    lab.axis([1])
    lab.script("test $V -lt 3")
    lab.run("sweep", "--check")
    lab.axis([3])
    assert "New failure: s on lib 3" in lab.run("sweep", "--check", status=1).stdout
    lab.run("sweep", "--check")
    lab.axis([4])
    lab.run("sweep", "--check")


def test_retract_sets_aside_and_deletes_nothing(lab):
    lab.axis([1, 2])
    lab.script("test $V = 1")
    lab.run("sweep")
    count = lab.trial_count()
    machine = lab.json("show", "s", "2")["trials"][0]["machine"]
    assert lab.json("retract", machine, "--since", "2999-01-01") == {"retracted": 0}
    assert lab.json("retract", machine) == {"retracted": count}
    assert (lab.verdict("s")["status"], lab.trial_count()) == ("inconclusive", count)
    assert lab.json("retract", machine, "--undo") == {"restored": count}
    assert lab.verdict("s")["first_bad"] == "2"
    assert machine in lab.refusal("retract", "no-such-node")


@pytest.mark.parametrize("status", [0, 1])
def test_a_symptom_that_cannot_be_searched_for_gives_no_evidence(lab, status):
    lab.axis([1])
    lab.script(f"# probe.symptom: ^(a+)+$|broken\necho {'a' * 40}b; echo broken; exit {status}")
    assert lab.outcomes() == ["error"]
    assert "simplify" in lab.json("show", "s")["trials"][0]["reason"]


def test_a_symptom_deep_in_long_diagnostics(nvrtc):
    noise = f'#pragma message("{"x" * 2000}")\n' * 300
    head = "// probe.compiler: nvrtc\n// probe.symptom: needle\n"
    nvrtc.write("a.cu", f'{head}{noise}#pragma message("needle")\n{noise}')
    for _ in ("compiled", "cached"):
        assert set(nvrtc.outcomes()) == {"compile-error"}
