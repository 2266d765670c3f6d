"""Each driver that is in use keeps its own verdict. The drivers are copies of the fake one."""

import pytest
from story import badge, nights, page, run_pack

OLD, NEW = "998.1.0", "999.1.0"


@pytest.fixture
def fleet(lab):
    """A probe whose version 2 fails under the old driver alone."""
    lab.axis([1, 2])
    body = f"case $V$LD_LIBRARY_PATH in 2*{OLD}*) exit 1; esac"
    lab.script(body, directives="# probe.requires: gpu")
    return lab


def visit(lab, machine, driver):
    lab.run("sweep", "--pack", "work.pack")
    lab.run("import", run_pack(lab, machine, driver))


def by_driver(lab):
    verdicts = lab.json("first-bad", "s", status=None)["verdicts"]
    return {verdict["held"]["driver"]: verdict["status"] for verdict in verdicts}


@pytest.mark.parametrize("order", [(OLD, NEW), (NEW, OLD)], ids=["old-first", "new-first"])
def test_two_machines_keep_two_verdicts(fleet, hook, order):
    for driver in order:
        visit(fleet, f"node-{driver}", driver)
    assert by_driver(fleet) == {OLD: "regressed", NEW: "good"}
    fleet.run("compare", 1, 2, status=1)
    assert OLD in fleet.json("gate", 2, status=1)["fails"][0]["conditions"]
    fleet.run("gate", 1)
    fleet.run("sweep")
    fleet.run("compare", 1, 2, status=1)
    assert badge(fleet, "s") == "regressed"
    samples = [line for line in page(fleet, "/metrics").splitlines() if not line.startswith("#")]
    assert len({line.rsplit(" ", 1)[0] for line in samples}) == len(samples)
    nights(fleet, 2)
    assert hook.events() == [("regression", "1", "2")]


def test_one_pack_run_under_two_drivers_keeps_both(fleet):
    fleet.run("sweep", "--pack", "work.pack")
    for driver in (OLD, NEW):
        fleet.run("import", run_pack(fleet, "node", driver))
    assert by_driver(fleet) == {OLD: "regressed", NEW: "good"}


def test_a_pass_here_does_not_speak_for_another_machine(fleet):
    visit(fleet, "node", OLD)
    fleet.fake_gpu(NEW)
    fleet.run("gate", 2, status=1)
    fleet.axis([3])
    assert OLD in fleet.json("gate", 3, status=3)["unknown"][0]["conditions"]


def test_one_machine_that_is_upgraded_and_rolled_back_has_one_verdict(fleet, hook):
    for driver, status, gate in [(OLD, "regressed", 1), (NEW, "good", 0), (OLD, "regressed", 1)]:
        fleet.fake_gpu(driver)
        nights(fleet, 2)
        assert by_driver(fleet) == {driver: status}
        fleet.run("gate", 2, status=gate)
        fleet.run("compare", 1, 2, status=gate)
    assert [event for event, *_ in hook.events()] == ["regression", "fix", "regression"]
