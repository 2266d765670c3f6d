"""A version that behaves differently from yesterday tells of the machine, or of chance."""

import json
import random

import pytest
from harness import answer
from story import nights, run_pack, switch


def blamed(hook):
    return [event for event in hook.events() if event[0] == "regression"]


@pytest.fixture
def outage(lab):
    """Breaks the probe on every version while it exists. Version 9 and later are truly bad."""
    lab.axis([1, 2, 3])
    down = switch(lab, "down")
    lab.script(f"[ ! -e {down} ] && [ $V -lt 9 ]")
    return down


@pytest.mark.parametrize("recent", [2, 9])
@pytest.mark.parametrize("arrivals", [[], [4], [4, 5, 6]], ids=["none", "one", "three"])
def test_an_outage_blames_no_build_and_hides_no_regression(lab, hook, outage, arrivals, recent):
    lab.configure(f"[cubisect]\nrecent-versions = {recent}")
    nights(lab)
    outage.touch()
    for arrived in [[version] for version in arrivals] or [[]]:
        lab.axis(arrived)
        nights(lab)
    outage.unlink()
    nights(lab)
    assert lab.verdict("s")["status"] == "good"
    assert [event for event, *_ in hook.events()] == ["failing", "fix"]
    lab.axis([9])
    nights(lab, 2)
    assert hook.events()[2:] == [("regression", str(max([3, *arrivals])), "9")]


@pytest.mark.parametrize("arrives", ["during", "after"])
def test_a_regression_is_told_on_the_night_of_recovery(lab, hook, outage, arrives):
    nights(lab)
    outage.touch()
    lab.axis([9] if arrives == "during" else [])
    nights(lab, 2)
    assert blamed(hook) == []
    outage.unlink()
    lab.axis([9] if arrives == "after" else [])
    for _ in range(2):
        nights(lab)
        assert blamed(hook) == [("regression", "3", "9")]


def test_a_known_regression_is_not_told_again_after_an_outage(lab, hook, outage):
    lab.axis([9])
    nights(lab)
    outage.touch()
    nights(lab, 2)
    outage.unlink()
    nights(lab, 2)
    assert blamed(hook) == [("regression", "3", "9")]
    assert not any(body["withdraws"] or body["event"] == "fix" for _, body in hook.taken)
    assert answer(lab.verdict("s")) == ("regressed", "3", "9", None)


def test_a_wrong_alert_is_withdrawn(lab, hook):
    lab.axis([1, 2, 3])
    unreadable = switch(lab, "unreadable")
    lab.script(f"[ $V != 3 ] || [ ! -e {unreadable} ]")
    unreadable.touch()
    nights(lab)
    unreadable.unlink()
    nights(lab, 3)
    assert [(body["event"], body["withdraws"]) for _, body in hook.taken] == [
        ("regression", None),
        ("fix", "3"),
    ]
    assert lab.verdict("s")["status"] == "good"


def test_versions_swept_one_at_a_time_blame_no_build_for_the_machine(lab, outage):
    lab.run("sweep", "--at", "lib=1,2")
    outage.touch()
    for _ in range(2):
        lab.run("sweep", "--at", "lib=3")
    assert lab.verdict("s")["status"] == "inconclusive"
    lab.run("compare", 2, 3, status=3)
    assert lab.json("bisect", "s", status=None)["verdicts"][0]["first_bad"] is None
    outage.unlink()
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"
    lab.run("compare", 2, 3)
    lab.run("gate", 3)


def test_a_probe_that_is_flaky_everywhere_still_shows_a_steady_failure(lab, hook):
    lab.axis([1, 2, 3])
    counts = lab.root / "counts"
    counts.mkdir()
    count = f"echo >> {counts}/$V; N=$(wc -l < {counts}/$V)"
    lab.script(f"{count}; [ $(((N + V) % 5)) != 0 ] && [ $V -lt 4 ]")
    nights(lab, 4)
    assert blamed(hook) == []
    lab.axis([4])
    nights(lab, 2)
    assert blamed(hook) == [("regression", "3", "4")]


@pytest.mark.parametrize("seed", [1, 2])
def test_streaks_equal_a_recount_after_any_imports_and_retractions(lab, seed):
    chance = random.Random(seed)
    lab.axis([1, 2])
    lab.script("true", directives="# probe.requires: gpu\n# probe.trials: 4")
    steps = []
    for number in range(3):
        lab.run("sweep", "--pack", "work.pack")
        results = run_pack(lab, f"node{number % 2}")
        header, *trials, end = map(json.loads, results.read_text().splitlines())
        for line in trials:
            if chance.random() < 0.4:
                line["trial"] |= {"outcome": "fail", "kind": "exit", "signature": "exit: 1"}
        chance.shuffle(trials)
        for part in range(2):
            path = lab.root / f"part-{number}-{part}"
            path.write_text("\n".join(map(json.dumps, [header, *trials[part::2], end])))
            steps.append(["import", path])
    steps += [["retract", f"node{n}", *undo] for n in (0, 1) for undo in ([], ["--undo"])]
    chance.shuffle(steps)
    for step in steps:
        lab.run(*step, status=None if step[0] == "retract" else 0)
        kept = sorted(lab.sql("SELECT * FROM streaks"))
        lab.sql("INSERT INTO recounting SELECT id, 0, 0, 0 FROM cells")
        assert kept == sorted(lab.sql("SELECT * FROM streaks")), step
    assert lab.sql("SELECT count(*) FROM trials WHERE outcome = 'fail'")[0][0] > 0


def test_a_build_that_is_replaced_by_a_mended_one_is_a_fix(lab, hook):
    defect = lab.axis([1, 2]) / "2/defect"
    lab.script("[ ! -e $CUBISECT_LIB_PREFIX/defect ]")
    defect.touch()
    nights(lab)
    defect.unlink()
    nights(lab)
    told = [(body["event"], body["withdraws"]) for _, body in hook.taken]
    assert told == [("regression", None), ("fix", None)]
