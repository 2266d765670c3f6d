"""Which files of a probes directory are probes, which are helpers, and which are left out."""


def names(report):
    return [probe["name"] for probe in report["probes"]]


def test_probes_in_subfolders_run_under_their_own_names(lab):
    lab.axis([1])
    lab.script("false", "scan/large/inclusive.sh")
    lab.script("test -f data", "scan/segmented/probe.sh")
    lab.write("scan/segmented/data", "")
    lab.write("scan/segmented/tool.sh", "false")
    (lab.probes / "scan/large/up").symlink_to("../..")
    (lab.probes / "shortcut").symlink_to("scan")
    assert names(lab.json("list", "probes")) == ["inclusive", "segmented"]
    assert lab.outcomes() == ["exit", "pass"]
    assert lab.outcomes("inclusive") == ["exit"]
    assert lab.outcomes("probes/scan/segmented/probe.sh") == ["pass"]


def test_of_two_with_one_name_the_one_at_the_top_keeps_it(lab):
    for name in ("a/sum.cu", "sum.cpp", "sum.cu"):
        lab.write(name, "int x;")
    report = lab.json("list", "probes", status=2)
    assert [probe["path"] for probe in report["probes"]] == [str(lab.probes / "sum.cu")]
    assert ["rename one" in problem for problem in report["problems"]] == [True, True]


def test_helpers_are_not_probes(lab):
    lab.write("g/a.cu", '// probe.flags: driver.cpp -Ilib\n#include "impl.cu"\n#include <x.h>')
    lab.write("g/driver.cpp", "int main() {}")
    lab.write("g/impl.cu", "int x;")
    lab.write("g/lib/x.h", "")
    lab.write("g/lib/unused.h", "")
    lab.write("g/whole.cu", "int main() {}")
    lab.write("g/whole-fast.cu", '#define FAST\n#include "whole.cu"')
    lab.write("f/probe.cu", "int x;")
    lab.write("f/probe.cpp", "int y;")
    report = lab.json("list", "probes")
    assert {probe["name"]: probe["form"] for probe in report["probes"]} == {
        "a": "program",
        "f": "compile",
        "whole": "program",
        "whole-fast": "program",
    }
    assert report["left_out"] == []


def test_what_is_left_out_is_named(lab):
    for name in ("a.cu", "README", "notes.md", "a.cu.orig", ".hidden/b.cu", "input.csv"):
        lab.write(name, "int x;")
    lab.write("c.cu.disabled", "// probe.flags: -G")
    lab.write("build/CMakeCache.txt", "")
    lab.write("build/id.cu", "int x;")
    report = lab.json("list", "probes")
    assert names(report) == ["a"]
    left_out = sorted(message.split()[0] for message in report["left_out"])
    assert left_out == ["probes/build", "probes/c.cu.disabled", "probes/input.csv"]
    assert "input.csv is left out" in lab.run("list", "probes").stderr
    assert "input.csv is left out" in lab.run("doctor", status=None).stdout


def test_code_that_was_meant_as_a_probe_is_a_problem(lab):
    lab.axis([1])
    lab.script("true")
    lab.write("attached.cu.txt", "int x;")
    lab.write("check", "#!/bin/sh\nfalse")
    lab.write("typo.cuu", "// probe.flags: -G")
    said = lab.run("sweep", status=2).stderr
    for name in ("attached.cu.txt", "check", "typo.cuu"):
        assert f"probes/{name}:1: this looks like a probe" in said
