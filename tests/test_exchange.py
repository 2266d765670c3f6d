"""Several homes feeding one: export --results, import and the inbox."""

import json
import random
import shutil

import pytest
from harness import Lab, answer, wait_until
from service import Daemon

BROKEN_FROM_3 = "[ $V -lt 3 ] || { echo 'error: solver diverged'; exit 1; }"


@pytest.fixture
def machine(lab):
    """Gives a function that makes another home, with the probe `s` swept on a GPU of its own."""

    def make(name, body="true", versions=(1, 2, 3)):
        other = Lab(lab.root / name)
        other.name = name
        other.fake_gpu(name=f"GPU of {name}")
        other.axis(versions)
        (other.root / "body").write_text(body)
        other.script('. "$CUBISECT_LIB_PREFIX/../../body"')
        other.run("sweep")
        return other

    return make


def export(other, path, *options):
    return other.json("export", "--results", path, "--machine", other.name, *options)


def verdicts(lab):
    found = json.loads(lab.run("first-bad", "--json", "s", status=None).stdout)["verdicts"]
    return {each["held"]["gpu"]: answer(each) for each in found}


def test_three_homes_feed_one_dashboard_and_a_regression_alerts_once(lab, machine, hook):
    homes = [machine("a", versions=[1, 2]), machine("b", BROKEN_FROM_3, [1, 2]), machine("c")]
    inbox = lab.home / "inbox"
    with Daemon(lab) as daemon:

        def report(night):
            for other in homes:
                export(other, inbox / f"{other.name}-{night}")
            wait_until(lambda: not list(inbox.iterdir()))
            lab.run("nightly", "--changed")  # it waits for the daemon's run to end

        report(1)
        assert hook.taken == []
        for version in (3, 4):
            homes[1].axis([version])
            homes[1].run("sweep")
            report(version)
        wait_until(lambda: hook.taken)
        overview = json.loads(daemon.get("/api/overview")[1])
    assert hook.events() == [("regression", "2", "3")]
    assert "solver diverged" in hook.taken[0][1]["text"]
    assert [each["machine"] for each in overview["open"]["machines"]] == ["a", "b", "c"]
    assert [each["error"] for each in overview["open"]["unacked"]] == [
        "exit status 1: error: solver diverged"
    ]
    assert verdicts(lab)["GPU of b"] == ("regressed", "2", "3", None)
    assert [each[0] for each in verdicts(lab).values()].count("regressed") == 1


def test_any_order_and_any_repeat_give_the_same_verdicts(lab, machine):
    other = machine("a", BROKEN_FROM_3, [1, 2])
    files = []
    for version in (3, 4, 5):
        files.append(lab.root / f"{version}.results")
        assert export(other, files[-1])["trials"] > 0
        other.axis([version])
        other.run("sweep")
    assert export(other, lab.root / "last")["trials"] > 0
    assert export(other, lab.root / "none")["trials"] == 0
    files += [lab.root / "last", lab.root / "none", *files]
    for seed in range(3):
        home = Lab(lab.root / f"order-{seed}")
        home.run("import", *random.Random(seed).sample(files, len(files)))
        assert home.trial_count() == other.trial_count()
        assert verdicts(home) == verdicts(other)
    assert other.json("import", *files)["added"] == 0


def test_an_export_over_one_that_was_not_collected_loses_nothing(lab, machine):
    other = machine("a")
    export(other, lab.root / "r")
    other.run("sweep")
    assert export(other, lab.root / "r")["trials"] == other.trial_count()
    (lab.root / "mine").write_text("notes")
    assert "name a new file" in other.refusal("export", "--results", lab.root / "mine")


def test_damage_never_leaves_a_row_without_its_failures(lab, machine):
    other = machine("a", BROKEN_FROM_3)
    other.script("true", "t.sh")
    other.run("sweep")
    export(other, lab.root / "r")
    text = (lab.root / "r").read_text()
    (lab.root / "edited").write_text(text.replace('"outcome":"fail"', '"outcome":"pass"', 1))
    (lab.root / "cut").write_text(text[: text.index('"outcome":"fail"')])
    assert lab.json("import", "edited")["damaged_lines"] == 1
    assert not lab.json("import", "cut")["complete"]
    assert lab.sql("SELECT probe FROM probe_rows") == [("t",)]
    (lab.root / "windows").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert lab.json("import", "windows")["complete"] and verdicts(lab) == verdicts(other)
    shutil.copytree(lab.probes, lab.home / "inbox")
    shutil.copy(lab.root / "edited", lab.home / "inbox")
    (problem,) = lab.json("nightly", "--changed")["run"]["problems"]
    assert "damaged" in problem and len(list((lab.home / "inbox/rejected").iterdir())) == 1


def test_nothing_imported_is_run_and_no_secret_leaves(lab, hook):
    other = Lab(lab.root / "a")
    other.name = "a"
    other.axis([1, 2])
    body = f'touch {lab.root}/ran; [ $V = 1 ] || {{ echo "error: $API_TOKEN refused"; exit 1; }}'
    other.script(body, directives="# probe.env: API_TOKEN=hunter2hunter2")
    other.configure(f"[cubisect]\nwebhook = {hook.url}/")
    other.env["no_proxy"] = "127.0.0.1"
    other.run("nightly")
    export(other, lab.root / "r")
    other.run("export", lab.root / "site")
    left = [path.read_text() for path in (lab.root / "site").rglob("*") if path.is_file()]
    left += [(lab.root / "r").read_text(), json.dumps(hook.taken)]
    assert "HIDDEN refused" in left[-1] and not any("hunter2" in text for text in left)
    (lab.root / "ran").unlink()
    lab.run("import", "r")
    lab.axis([1, 2])
    lab.run("nightly")
    for command in ("sweep", "bisect", "explain", "report"):
        lab.run(command, "s", status=2)
    assert not (lab.root / "ran").exists()


def test_names_that_do_not_tell_their_order_give_no_boundary(lab):
    other = Lab(lab.root / "a")
    other.name = "a"
    other.axis(["1.0", "2.0"])
    other.configure("order = 2.0 1.0")
    other.script("[ $V = 2.0 ]")
    other.run("sweep")
    assert answer(other.verdict("s")) == ("regressed", "2.0", "1.0", None)
    export(other, lab.root / "r")
    lab.run("import", "r")
    assert lab.verdict("s")["doubt"] == "order"


def test_one_machines_host_compiler_does_not_hide_anothers_regression(lab, machine, hook):
    for name, body in (("a", BROKEN_FROM_3), ("b", "true")):
        other = machine(name, body)
        other.sql(f"UPDATE cells SET gpu = 'GPU', host_compiler = 'g++ of {name}'")
        export(other, lab.root / f"{name}.results")
        lab.run("import", f"{name}.results")
        lab.run("nightly")
    lab.run("nightly")
    statuses = [each["status"] for each in lab.json("first-bad", "s")["verdicts"]]
    assert statuses == ["good", "regressed"] and hook.events() == [("regression", "2", "3")]
