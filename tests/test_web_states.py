"""Every route answers, whatever has become of a probe's file."""

import json
import shutil
from urllib.parse import quote

from service import Daemon

NAMES = [
    "deleted",
    "renamed",
    "new-name",
    "never-run",
    "malformed",
    "born-malformed",
    "binary",
    "emptied",
    "folder",
    "dangling",
    "now-a-folder",
    "variants",
    "edited",
    "by-path",
    "fine",
]


def disturb(lab):
    lab.axis([1, 2, 3])
    for name in ("deleted", "renamed", "malformed", "binary", "emptied", "dangling", "edited",
                 "now-a-folder", "folder/probe", "fine", "../by-path"):  # fmt: skip
        lab.script("[ $V = 1 ]", f"{name}.sh")
    lab.script("[ $V = 1 ]", "variants.sh", "# probe.variant: a 1\n# probe.variant: b 2")
    lab.run("nightly", status=None)
    lab.run("sweep", "by-path.sh")
    lab.run("sweep", "deleted", "--symptom", "never")
    for name in ("deleted", "dangling", "now-a-folder", "folder/probe", "../by-path"):
        (lab.probes / f"{name}.sh").unlink()
    (lab.probes / "renamed.sh").rename(lab.probes / "new-name.sh")
    (lab.probes / "dangling.sh").symlink_to("nowhere")
    (lab.probes / "now-a-folder.sh").mkdir()
    lab.script("true", "never-run.sh")
    lab.script("true", "edited.sh")
    lab.script("true", "variants.sh", "# probe.variant: c 3")
    for name in ("malformed", "born-malformed"):
        lab.script("true", f"{name}.sh", "# probe.timeout: soon")
    lab.write("binary.sh", b"\xff\0\0")
    lab.write("emptied.sh", "")


def addresses(lab):
    pages = ["/overview", "/overview?status=attention", "/overview?name=deleted", "/versions"]
    pages += ["/versions/lib/1", "/versions/lib/3?from=1", "/versions/driver/1"]
    pages += [f"/cells/{cell}" for (cell,) in lab.sql("SELECT id FROM cells")]
    others = ["/", "/badge.svg", "/metrics", "/healthz"]
    for name in map(quote, [*NAMES, "variants:a", "variants:c", "deleted:a"]):
        pages.append(f"/probes/{name}")
        others.append(f"/probes/{name}/badge.svg")
        others += [f"/api/probes/{name}/first-bad{q}" for q in ("", "?axis=lib", "?axis=driver")]
    return pages + ["/api" + page for page in pages] + others


def visit_all(lab):
    with Daemon(lab, "--no-runs") as daemon:
        answers = {address: daemon.get(address) for address in addresses(lab)}
    for address, (status, body) in answers.items():
        assert status in (200, 404), (address, body)
        assert status == 200 or "/cells/" not in address, (address, body)
        if address.startswith("/api/"):
            assert ("error" in json.loads(body)) == (status != 200), address
    lab.run("export", lab.root / "site")
    assert (lab.root / "site/index.html").exists()
    return answers


def test_every_route_answers_for_every_state_of_a_probe(lab):
    disturb(lab)
    answers = visit_all(lab)
    for name in ("deleted", "renamed", "by-path"):
        status, body = answers[f"/probes/{name}"]
        assert status == 200 and "Its file is gone" in body and "[ $V = 1 ]" in body
    assert answers["/probes/never-run"][0] == 200
    status, body = answers["/probes/malformed"]
    assert status == 404 and "malformed.sh:2" in body
    for name in ("malformed", "born-malformed", "never-run"):
        status, badge = answers[f"/probes/{name}/badge.svg"]
        assert status == 200 and "inconclusive" in badge


def test_every_route_answers_when_the_probes_and_their_axis_are_gone(lab):
    disturb(lab)
    shutil.rmtree(lab.probes)
    shutil.rmtree(lab.root / "lib-builds")
    (lab.home / "cubisect.ini").unlink()
    assert visit_all(lab)["/"][0] == 200
