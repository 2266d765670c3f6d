"""What the front page leads with, acks, tags, the feed, and logs side by side."""

import json
import xml.etree.ElementTree as ET

import pytest
from service import Daemon

BODY = """
echo "checking $V"; echo same on both
[ ! -s "$CUBISECT_LIB_PREFIX/error" ] || { cat "$CUBISECT_LIB_PREFIX/error"; exit 1; }
"""


@pytest.fixture
def add_version(lab):
    lab.script(BODY, directives="# probe.tags: Solver, quick")
    lab.script("true", "fine.sh")

    def add(version, error=""):
        (lab.axis([version]) / str(version) / "error").write_text(error)
        lab.run("nightly")

    add(1)
    add(2, "error: <b>pivot</b> is zero\ndeep in the log: row 77\n")
    return add


def api(daemon, path):
    return json.loads(daemon.get(f"/api/{path}")[1])


def test_an_open_failure_leads_until_it_is_acknowledged_and_again_when_it_changes(lab, add_version):
    lab.run("nightly")
    with Daemon(lab, "--no-runs") as daemon:

        def state():
            found = api(daemon, "overview")["open"]
            return len(found["unacked"]), len(found["acked"])

        assert "<h1>1 open failure that nobody" in daemon.get("/")[1]
        assert "&lt;b&gt;pivot" in daemon.get("/")[1]
        lab.run("ack", "s", "--owner", "<kim>", "--ticket", "javascript:alert(1)")
        assert lab.json("ack", "s", "--note", "on it")["owner"] == "<kim>"
        page = daemon.get("/")[1]
        assert state() == (0, 1) and "&lt;kim&gt;" in page and 'href="javascript' not in page
        add_version(3, "error: <b>pivot</b> is zero\n")
        assert state() == (0, 1)
        add_version(4, "error: out of range\n")
        assert state() == (1, 0)
        lab.run("ack", "s")
        add_version(5)
        add_version(6, "error: out of range\n")
        assert state() == (1, 0)
        lab.run("ack", "s")
        lab.run("ack", "s", "--undo")
        assert state() == (1, 0)
    assert "no open failure" in lab.refusal("ack", "fine")


def test_tags_errors_the_feed_and_both_logs(lab, add_version):
    assert {cell["probe"] for cell in lab.cells("--tag", "SOLVER")} == {"s"}
    assert "no probe has the tag" in lab.refusal("sweep", "--tag", "other")
    with Daemon(lab, "--no-runs") as daemon:
        for query in ("tag=quick", "name=PIVOT", "name=row%2077"):
            (table,) = api(daemon, f"overview?{query}")["tables"]
            assert [row["probe"] for row in table["rows"]] == ["s"]
        sides = api(daemon, f"cells/{table['rows'][0]['cells'][1]['id']}")["comparison"]
        feed = ET.fromstring(daemon.get("/feed.atom")[1])
        assert daemon.get("/probes/s/report.md")[0] == 404
        report = lab.run("report", "s").stdout
        assert daemon.get("/probes/s/report.md") == (200, report)
        assert "report.md" in daemon.get("/probes/s")[1]
    assert sides["good"]["lines"] == [["checking 1", True], ["same on both", False]]
    assert [differs for _, differs in sides["bad"]["lines"]] == [True, False, True, True]
    (entry,) = feed.findall("{*}entry")
    assert entry.findtext("{*}title") == "Regression: s"
    assert "<b>pivot</b> is zero" in entry.findtext("{*}content")


def test_a_copy_of_a_probe_elsewhere_is_counted_once(lab):
    lab.axis([1, 2])
    source = lab.script("[ $V = 1 ]").read_text()
    (lab.root / "copy").mkdir()
    (lab.root / "copy/s.sh").write_text(source)
    lab.run("sweep", lab.root / "copy/s.sh")
    with Daemon(lab, "--no-runs") as daemon:
        assert api(daemon, "overview")["total"] == 1


def test_compare_names_only_the_first_unknown_probes(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ]")
    lab.run("sweep")
    for number in range(13):
        lab.script("true", f"new{number}.sh")
    said = lab.run("compare", 1, 2, "--axis", "lib", status=1).stdout
    assert said.count("  new") == 10 and "and 3 more" in said
    assert len(lab.json("compare", 1, 2, "--axis", "lib", status=1)["unknown"]) == 13
