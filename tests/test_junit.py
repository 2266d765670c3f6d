"""The report of `sweep --junit`."""

from xml.etree import ElementTree

from harness import KERNEL


def report(lab, *args, status=0):
    """Each case's ending, by probe and version."""
    lab.run("sweep", "--junit", "out/report.xml", *args, status=status)
    (suite,) = ElementTree.parse(lab.root / "out/report.xml").getroot()
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for total, tag in totals.items():
        assert int(suite.get(total)) == len(list(suite.iter(tag)))
    return {(case.get("classname"), case.get("name")): next(iter(case), case) for case in suite}


def tags(cases):
    return [end.tag for end in cases.values()]


def test_each_outcome_has_its_element(lab):
    lab.axis([0, 1, 125, 127])
    lab.script("exit $V")
    lab.script("true", "odd.sh", "# probe.trials: many")
    assert {case: end.tag for case, end in report(lab, status=2).items()} == {
        ("s", "lib 0"): "testcase",
        ("s", "lib 1"): "failure",
        ("s", "lib 125"): "skipped",
        ("s", "lib 127"): "error",
        ("cubisect", "malformed probe 1"): "error",
    }


def test_a_waiting_cell_is_skipped(nvrtc):
    nvrtc.write("k.cu", f"// probe.variant: debug -G\n{KERNEL} {{}}\n")
    end = report(nvrtc, "--at", "toolkit=12.4")["k:debug", "toolkit 12.4.127"]
    assert (end.tag, end.get("message")) == ("skipped", "waiting for a GPU")


def test_any_bytes_in_a_log_leave_it_well_formed(lab):
    lab.axis([1])
    noise = r"error \033[31m\001\000\377\357\277\276\355\240\200 ]]> <a & \"b\"> end"
    lab.script(f'printf "{noise}"; exit 1', 'a<&">.sh')
    assert ']]> <a & "b"> end' in report(lab)['a<&">', "lib 1"].text


def test_under_check_only_a_new_failure_fails(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ]")
    assert tags(report(lab, "--check", status=1)) == ["testcase", "failure"]
    known = report(lab, "--check")
    assert tags(known) == ["testcase", "skipped"]
    assert known["s", "lib 2"].get("message").startswith("known failure: ")
    assert tags(report(lab)) == ["testcase", "failure"]


def test_a_sweep_that_fails_leaves_no_old_report(lab):
    lab.axis([1])
    lab.script("true")
    assert tags(report(lab)) == ["testcase"]
    assert tags(report(lab, "nothing", status=2)) == ["error"]
    assert "not a plain file" in lab.refusal("sweep", "--junit", "out")
    assert "JUnit" in lab.refusal("sweep", "--junit", "out/report.xml/below")
