"""`cubisect serve` as a running service."""

import os
import signal
import time
from datetime import datetime, timedelta

from harness import ROOT, wait_until
from service import Daemon

DAY = 86400 * 10**6


def runs(lab):
    return lab.sql("SELECT state FROM runs WHERE whole ORDER BY id")


def test_a_new_toolkit_and_probe_give_one_alert_across_a_kill(lab, toolkits, hook):
    old, new = toolkits.get("nvrtc", "12.9.86", "13.0.48")
    store = lab.home / "store/nvrtc"
    store.mkdir(parents=True)
    (store / old.name).symlink_to(old)
    lab.use()
    lab.configure("schedule = every 2s")
    name = "nvrtc-virtual-default-dtor"
    hook.status = 503
    with Daemon(lab) as daemon:
        daemon.wait_for_runs()
        lab.write(f"{name}.cu", (ROOT / f"probes/{name}.cu").read_bytes())
        wait_until(lambda: daemon.status(name) == "good")
        trials = lab.trial_count()
        (store / new.name).symlink_to(new)
        wait_until(lambda: lab.trial_count() > trials)
        daemon.end(signal.SIGKILL)
    wait_until(lambda: not lab.processes())
    with Daemon(lab) as daemon:
        wait_until(lambda: hook.refused)
        daemon.end(signal.SIGKILL)
    hook.status = 200
    with Daemon(lab) as daemon:
        daemon.wait_for_runs(2)
        assert daemon.status(name) == "regressed"
        page = daemon.get("/")[1]
        assert page.index("first bad 13.0.48") < page.index("<table")
        assert "s3cret" not in page + daemon.log()
    assert hook.events() == [("regression", "12.9.86", "13.0.48")]
    assert lab.sql("PRAGMA integrity_check") == [("ok",)]


def test_probes_that_come_change_and_go_take_effect(lab):
    lab.configure("[cubisect]\nschedule = off")
    lab.axis([1, 2])
    with Daemon(lab) as daemon:
        for litter in (".s.sh.swp", "#s.sh#", "s.sh~", "4913", "half/helper.txt", "s.sh.part"):
            lab.write(litter, "false")
        path = lab.script("true")
        wait_until(lambda: daemon.status("s") == "good")
        lab.script("[ $V = 1 ]")
        wait_until(lambda: daemon.status("s") == "regressed")
        assert lab.outcomes("s") == ["pass", "exit"]
        lab.script("true", "half/probe.sh")
        wait_until(lambda: daemon.status("half") == "good")
        path.unlink()
        wait_until(lambda: "first bad 2" not in daemon.get("/")[1].split("<table")[1])
    assert lab.sql("SELECT DISTINCT probe FROM probe_rows ORDER BY 1") == [("half",), ("s",)]
    assert runs(lab) == []


def test_a_new_probe_does_not_wait_for_a_long_run(lab):
    gate, started = lab.root / "gate", lab.root / "started"
    lab.axis([1])
    lab.script(f"touch {started}; while [ -e {gate} ]; do sleep 0.02; done", "slow.sh")
    lab.run("sweep")
    started.unlink()
    gate.touch()
    with Daemon(lab) as daemon:
        wait_until(started.exists)
        lab.script("true", "new.sh")
        wait_until(lambda: daemon.status("new") == "good")
        assert runs(lab) == [("unfinished",)]
        gate.unlink()
        wait_until(lambda: runs(lab) == [("finished",)])


def test_it_catches_up_once_after_downtime_and_not_otherwise(lab):
    later = datetime.now() + timedelta(hours=3)
    lab.configure(f"[cubisect]\nschedule = {later:%H:%M}")
    lab.axis([1])
    lab.script("true")
    lab.run("nightly")
    for days, expected in [(0, 1), (5, 2)]:
        lab.sql(f"UPDATE runs SET began = began - {days * DAY}")
        with Daemon(lab) as daemon:
            wait_until(lambda most=expected: daemon.finished(0) + daemon.finished(1) > most)
            time.sleep(0.6)
        assert runs(lab) == [("finished",)] * expected


def test_a_clock_that_was_far_ahead_does_not_stop_the_runs(lab):
    lab.configure("[cubisect]\nschedule = every 1s")
    lab.axis([1])
    lab.script("true")
    lab.run("nightly")
    lab.sql(f"UPDATE runs SET began = began + {400 * DAY}")
    for table in ("cells", "probe_rows"):
        lab.sql(f"UPDATE {table} SET seen = seen + {400 * DAY}")
    with Daemon(lab) as daemon:
        daemon.wait_for_runs(2)
    assert lab.trial_count() >= 3


def test_a_hangup_reloads_and_a_bad_configuration_keeps_the_old_one(lab):
    config = lab.home / "cubisect.ini"
    lab.axis([1, 2])
    good = config.read_text()
    lab.configure("[cubisect]\nschedule = off")
    with Daemon(lab) as daemon:
        config.write_text("[cubisect]\nschedul = off")
        daemon.reload()
        assert "keeping the old configuration" in daemon.log()
        assert "did you mean 'schedule'" in daemon.log()
        lab.script("[ $V = 1 ]")
        wait_until(lambda: daemon.status("s") == "regressed")
        config.write_text(good + "[cubisect]\nschedule = every 1h")
        daemon.reload()
        wait_until(lambda: runs(lab) == [("finished",)])
        assert daemon.status("s") == "regressed"


def test_a_stalled_run_is_stopped_and_told_once(lab, hook):
    lab.configure("stall-after = 2s")
    lab.axis([1])
    lab.script("sleep 200")
    with Daemon(lab) as daemon:
        wait_until(lambda: hook.taken)
        assert len(lab.processes()) == 1
        assert runs(lab) == [("stalled",)]
        assert daemon.status("s") == "inconclusive"
    ((_, alert),) = hook.taken
    assert alert["event"] == "stalled" and "no progress for 2 s while running" in alert["text"]


def test_a_run_that_keeps_dying_is_given_up_and_told(lab, hook):
    starts = lab.root / "starts"
    starts.touch()
    lab.axis([1])
    lab.script(f"echo >> {starts}; sleep 200")
    with Daemon(lab) as daemon:
        children = f"/proc/{daemon.process.pid}/task/{daemon.process.pid}/children"
        for count in (1, 2, 3):
            wait_until(lambda count=count: len(starts.read_text()) == count)
            with open(children) as file:
                os.kill(int(file.read()), signal.SIGKILL)
        wait_until(lambda: hook.taken)
    assert runs(lab) == [("failed",)] and "killed by signal 9" in hook.taken[0][1]["text"]


def test_a_stop_in_mid_run_leaves_nothing_behind(lab):
    started = lab.root / "started"
    lab.axis([1])
    lab.script(f"touch {started}; sleep 200")
    with Daemon(lab):
        wait_until(started.exists)
    assert (lab.processes(), lab.trial_count(), runs(lab)) == ([], 0, [("unfinished",)])
    assert list((lab.home / "cache/tmp").iterdir()) == []
