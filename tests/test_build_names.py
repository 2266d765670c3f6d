"""Builds in a directory: the order of their names, and the files that probes write into them."""

import pytest
from harness import answer

WRITES = "P=$CUBISECT_LIB_PREFIX; {}; [ $V -lt 3 ]"
REGRESSED = ("regressed", "2", "3", None)


def listed(lab, key="version"):
    return [install[key] for install in lab.json("list", "lib")["lib"]]


@pytest.mark.parametrize(
    "names",
    [
        "v1.9 1.10 2.0-dev 2.0-beta 2.0-rc1 2.0 main",
        "n-f3a9c21-20261230 n-1234567-20261231 n-0b77e1d-20270101",
        "main_2026-12-30 fix-abc_2026-12-31 main_2027-01-01",
    ],
)
def test_builds_are_ordered_as_people_mean_them(lab, names):
    *_, good, bad = names.split()
    (lab.axis(names.split()) / "latest").symlink_to(good)
    lab.script(f"[ $V != {bad} ]")
    lab.run("sweep")
    assert listed(lab) == names.split()
    assert answer(lab.verdict("s")) == ("regressed", good, bad, None)


def test_a_deleted_build_keeps_its_place(lab):
    good, bad, newest = "n-f3a9c21-20261230", "n-9ac0f44-20261231", "n-0b77e1d-20270101"
    builds = lab.axis([good, bad, newest])
    lab.script(f"[ $V = {good} ]")
    lab.run("sweep")
    (builds / good).rmdir()
    assert answer(lab.verdict("s")) == ("regressed", good, bad, None)


def test_a_version_is_found_without_its_v(lab):
    lab.axis(["v1.9", "v1.10", "v1.11"])
    lab.script("true")
    assert [cell["versions"]["lib"] for cell in lab.cells("--at", "lib=..1.10")] == [
        "v1.9",
        "v1.10",
    ]


@pytest.mark.parametrize(
    "names", ["f3a9c21 0b77e1d", "old new", "30-12-2026 01-01-2027", "nightly-20261230 2.0"]
)
def test_an_order_that_the_names_do_not_tell_is_asked_for(lab, names):
    good, bad = names.split()
    builds = lab.axis([good, bad])
    lab.script(f"[ $V = {good} ]")
    done = lab.run("sweep", status=None)
    assert "do not tell which is older" in done.stderr
    verdict = lab.verdict("s")
    assert (verdict["status"], verdict["doubt"]) == ("inconclusive", "order")
    assert "order = " in lab.refusal("bisect", "s")
    (builds / "logs").mkdir()
    lab.configure(f"order = {good} {bad[0]}*")
    (verdict,) = lab.json("bisect", "s")["verdicts"]
    assert answer(verdict) == ("regressed", good, bad, None)


@pytest.mark.parametrize(
    "write",
    [
        "date +%N >> $P/LastTest.log",
        "mkdir -p $P/Testing/Temporary; date +%N > $P/Testing/Temporary/CTestCostData.txt",
        "date +%N > $P/results.csv",
        "mktemp -p $P",
    ],
)
def test_what_a_probe_writes_is_not_part_of_its_version(lab, write):
    builds = lab.axis([1, 2, 3, 4])
    for version in "23":
        (builds / version / "LastTest.log").write_text("from a run by hand")
    before = listed(lab, "build")
    lab.script(WRITES.format(write))
    for _ in range(2):
        assert lab.outcomes() == ["pass", "pass", "exit", "exit"]
        assert answer(lab.verdict("s")) == REGRESSED
    assert listed(lab, "build") == before
    (builds / "3/data").write_text("rebuilt")
    assert [old == new for old, new in zip(before, listed(lab, "build"), strict=True)] == [
        True,
        True,
        False,
        True,
    ]


def test_an_output_that_someone_else_changes_is_part_of_the_version(lab):
    builds = lab.axis([1])
    lab.script(WRITES.format("echo 1 > $P/table"))
    lab.run("sweep")
    before = listed(lab, "build")
    (builds / "1/table").write_text("2")
    assert listed(lab, "build") != before


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("change", ["echo new > $P/code", "rm $P/code", "touch $P/include/late.h"])
def test_a_version_that_changes_beside_a_log_is_noticed(lab, change, status):
    builds = lab.axis([1])
    (builds / "1/include").mkdir()
    (builds / "1/code").write_text("old")
    lab.script(f"P=$CUBISECT_LIB_PREFIX; date +%N > $P/a.log; {change}; exit {status}")
    (cell,) = lab.json("sweep", status=None)["cells"]
    assert cell["outcome"] == "error" and "removed or replaced" in cell["reason"]
