"""Commands go on from the last question about a probe, and asking changes no other answer."""

import pytest
from harness import answer
from story import badge, nights, page, run_pack

ASKED = {
    "flags": ["--flags", "fast"],
    "args": ["--args", "fast"],
    "env": ["--env", "MODE=fast"],
    "symptom": ["--symptom", "drift"],
}


@pytest.mark.parametrize("how", ASKED)
def test_the_last_question_is_kept_and_judges_nothing_else(lab, hook, how):
    lab.axis([1, 2, 3])
    fails = '[ "$1$MODE" != fast ] || [ $V = 1 ]'
    lab.script("[ $V = 1 ] || echo drift" if how == "symptom" else fails)
    nights(lab)
    before = (badge(lab), lab.run("compare", 1, 3, status=None).stdout)
    lab.run("sweep", "s", *ASKED[how])
    nights(lab)
    assert answer(lab.verdict("s")) == ("regressed", "1", "2", None)
    for command in (["first-bad", "s"], ["show", "s", 2], ["explain", "s"], ["report", "s"]):
        done = lab.run(*command, status=None)
        assert "As last asked" in done.stdout + done.stderr, command
    assert answer(lab.verdict("s")) == ("regressed", "1", "2", None)
    assert (badge(lab), lab.run("compare", 1, 3, status=None).stdout) == before
    assert hook.taken == []
    lab.run("sweep", "s")
    assert lab.verdict("s")["status"] != "regressed"


def test_a_question_on_another_axis_leaves_the_probe_as_written(lab, hook):
    lab.axis([1, 2])
    lab.axis(["b1", "b2"], "dep")
    lab.script('[ "$CUBISECT_DEP_VERSION" != b2 ]')
    nights(lab)
    lab.run("bisect", "s", "--axis", "dep")
    assert answer(lab.verdict("s")) == ("regressed", "b1", "b2", None)
    lab.run("compare", 1, 2)
    assert badge(lab) == "1 passing"
    nights(lab)
    assert hook.taken == []


def test_holding_another_axis_at_an_old_version_hides_no_regression(lab, hook):
    lab.axis([1, 2])
    lab.axis(["b1", "b2"], "dep")
    lab.write(
        "s.sh", "# probe.uses: lib dep\n[ $CUBISECT_LIB_VERSION$CUBISECT_DEP_VERSION != 2b2 ]"
    )
    nights(lab)
    told = len(hook.taken)
    lab.run("sweep", "--at", "dep=b1")
    lab.run("compare", 1, 2, status=1)
    lab.run("gate", 2, "--axis", "lib", status=1)
    assert "regressed" in badge(lab)
    nights(lab)
    assert len(hook.taken) == told


def test_two_files_with_one_name_keep_their_own_answers(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ]")
    lab.script("true", "../other/s.sh")
    lab.run("sweep")
    lab.run("sweep", "other/s.sh")
    assert lab.verdict("s")["status"] == "regressed"
    assert lab.verdict("other/s.sh")["status"] == "good"
    lab.run("compare", 1, 2, status=1)
    lab.run("compare", 1, 2, "--probes", "other")
    assert badge(lab, "s") == "regressed"
    assert "first bad 2" in page(lab, "/probes/s")
    lab.run("export", "site")
    assert "first bad 2" in (lab.root / "site/index.html").read_text()


def test_at_may_be_repeated(lab):
    lab.axis([1, 2, 3])
    lab.script("true")
    cells = lab.cells("--at", "lib=1", "--at", "lib=3")
    assert [cell["versions"]["lib"] for cell in cells] == ["1", "3"]


def test_import_shows_only_what_it_imported(lab):
    lab.axis([1, 2])
    lab.script("true", "at-home.sh")
    lab.script("true", "carried.sh", "# probe.requires: gpu")
    lab.run("sweep", "--pack", "work.pack")
    shown = lab.run("import", run_pack(lab, "node")).stdout
    assert "carried" in shown and "at-home" not in shown


def test_sweep_shows_why_each_row_fails_or_is_skipped(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ] || { echo 'error: bad pivot'; exit 1; }", "a.sh")
    lab.script("echo 'error: no input'; exit 1", "b.sh")
    lab.script("no-such-tool", "c.sh")
    shown = lab.run("sweep").stdout
    assert all(text in shown for text in ("bad pivot", "no input", "no-such-tool")), shown


def test_bisect_says_why_it_repeats_a_bad_version_that_passes(lab):
    lab.axis([1, 2])
    lab.script("true")
    done = lab.run("bisect", "s", "--good", 1, "--bad", 2, "--budget", 30, status=3)
    assert done.stderr.count("in case the failure is rare") == 1
