"""A version that gives no result is never taken for one that passes."""

import shutil
import xml.etree.ElementTree as ET

import pytest
from harness import KERNEL, answer, marked
from story import badge, nights, run_pack, switch


def with_module(lab, having, lacking):
    """A Python probe that imports a module which only some versions of `lib` have."""
    root = lab.axis([*having, *lacking])
    for version in having:
        (root / str(version) / "solver.py").write_text("")
    lab.write(
        "s.py",
        """\
        # probe.uses: lib
        import os, sys
        sys.dont_write_bytecode = True
        sys.path.insert(0, os.environ["CUBISECT_LIB_PREFIX"])
        import solver
        """,
    )
    return root


def test_a_removed_module_is_a_failure_everywhere(lab, hook):
    with_module(lab, [2, 3], [1, 4, 5])
    cells = lab.json("sweep", "--check", "--junit", "r.xml", status=1)["cells"]
    assert [cell["outcome"] for cell in cells] == ["skip", "pass", "pass", "fail", "fail"]
    assert cells[-1]["kind"] == "missing"
    assert len(list(ET.parse(lab.root / "r.xml").iter("failure"))) == 2
    lab.run("sweep", "--check")
    assert answer(lab.verdict("s")) == ("regressed", "3", "4", None)
    assert "solver" in lab.json("compare", 3, 5, status=1)["breaks"][0]["reason"]
    lab.run("gate", 5, status=1)
    lab.run("gate", 1, status=3)
    assert badge(lab, "s") == "regressed"
    nights(lab, 2)
    assert hook.events() == [("regression", "3", "4")]


@pytest.mark.parametrize("bounds", [[], ["--good", 3, "--bad", 9]], ids=["open", "bounded"])
def test_bisect_finds_where_a_module_was_removed(lab, bounds):
    with_module(lab, [3, 4, 5], [1, 2, 6, 7, 8, 9])
    (verdict,) = lab.json("bisect", "s", *bounds)["verdicts"]
    assert answer(verdict) == ("regressed", "5", "6", None)


def test_what_only_old_versions_lack_is_a_skip(lab):
    with_module(lab, [2, 3], [1])
    lab.run("sweep", "--check")
    verdict = lab.verdict("s")
    assert (verdict["status"], verdict["skipped"]) == ("good", ["1"])
    assert badge(lab, "s") == "passing"
    lab.run("compare", 1, 3, status=3)


def test_a_removal_forms_no_boundary_while_another_failure_is_sought(lab):
    root = with_module(lab, [1, 2, 3], [4])
    for version in "23":
        (root / version / "solver.py").write_text("assert False, 'bad pivot'")
    lab.run("sweep")
    verdict = lab.verdict("s")
    assert answer(verdict) == ("regressed", "1", "2", None)
    assert verdict["failed_differently"] == ["4"]
    lab.run("sweep", "--symptom", "never printed")
    assert "fails in another way on 2, 3, 4" in lab.verdict("s")["summary"]


def test_a_skipped_newest_version_is_named_and_is_not_green(lab):
    lab.axis([1, 2, 3])
    lab.script("[ $V != 3 ] || { echo no licence; exit 125; }")
    assert "no licence" in lab.run("sweep").stdout
    assert "skipped on 3" in lab.verdict("s")["summary"]
    assert badge(lab, "s") == "inconclusive"
    lab.run("compare", 2, 3, status=3)
    lab.run("gate", 3, status=3)


@pytest.mark.parametrize("trouble", ["exit 125", "no-such-tool", "python3 -c 'import gone'"])
def test_a_probe_that_can_no_longer_run_alerts_once_each_time(lab, hook, trouble):
    lab.axis([1, 2])
    broken = switch(lab, "broken")
    lab.script(f"[ ! -e {broken} ] || {trouble}")
    nights(lab)
    for times in (1, 2):
        broken.touch()
        nights(lab, 2)
        assert [event for event, *_ in hook.events()] == ["blocked"] * times
        assert badge(lab, "s") != "passing"
        lab.run("compare", 1, 2, status=3)
        broken.unlink()
        nights(lab)
    assert (len(hook.taken), lab.verdict("s")["status"]) == (2, "good")


@pytest.mark.parametrize("lost", ["gpu", "toolkits"])
def test_losing_the_gpu_or_the_toolkits_alerts_once(nvrtc, hook, lost):
    driver = nvrtc.fake_gpu()
    nvrtc.write("k.cu", marked("fake_wrong", "0"))
    nights(nvrtc)
    if lost == "gpu":
        shutil.rmtree(driver)
    else:
        nvrtc.use()
    nights(nvrtc, 3)
    assert [event for event, *_ in hook.events()] == ["blocked"]


def test_a_pack_confirms_what_a_version_lacks(lab):
    with_module(lab, [1, 2], [3])
    probe = lab.probes / "s.py"
    probe.write_text("# probe.requires: gpu\n" + probe.read_text())
    lab.run("sweep", "--pack", "work.pack")
    lab.run("import", run_pack(lab, "node"))
    assert answer(lab.verdict("s")) == ("regressed", "2", "3", None)


def test_a_removed_header_needs_no_gpu_and_one_trip_agrees(nvrtc):
    gone = "#if __CUDACC_VER_MINOR__ >= 6\n#include <cub/gone.cuh>\n#endif\n"
    nvrtc.write("k.cu", f"// probe.compiler: nvrtc\n{gone}{KERNEL} {{}}")
    nvrtc.run("sweep", "--pack", "work.pack", "--arch", "sm_90")
    wanted = ("regressed", "12.4.127", "12.6.85", None)
    assert answer(nvrtc.verdict("k")) == wanted
    nvrtc.run("import", run_pack(nvrtc, "node"))
    assert answer(nvrtc.verdict("k")) == wanted


@pytest.mark.parametrize("first", ["sweep", "nightly"])
@pytest.mark.parametrize("spared", [0, 1], ids=["all", "newest"])
def test_a_version_that_used_to_pass_and_is_skipped_alerts_once(lab, hook, first, spared):
    lab.axis([1, 2])
    expired = switch(lab, "expired")
    lab.script(f"[ ! -e {expired} ] || [ $V = {spared} ] || exit 125")
    lab.run(first)
    expired.touch()
    nights(lab, 2)
    assert [event for event, *_ in hook.events()] == ["blocked"]


def test_errors_after_the_last_pass_are_inconclusive(lab):
    lab.axis([1, 2, 3])
    lab.script("[ $V != 2 ] || exit 127")
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"
    lab.axis([4])
    lab.script("[ $V != 4 ] || exit 127")
    lab.run("sweep")
    verdict = lab.verdict("s")
    assert (verdict["status"], verdict["doubt"]) == ("inconclusive", "errors")
    assert "could not be tried on 4" in verdict["summary"]
