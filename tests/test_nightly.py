"""One run at a time: what it fetches, tries, bisects and tells."""

import subprocess
import tarfile

import pytest
from harness import marked, wait_until


def night(lab, *args, status=0):
    """What a run reports, as (event, probe)."""
    done = lab.json("nightly", *args, status=status)
    return [(change["event"], change["probe"]) for change in done["changes"]]


def publish(lab, *versions):
    """Adds archives to the axis `lib`; unlike directories, they have to be fetched."""
    root = lab.axis([])
    root.mkdir(exist_ok=True)
    for version in versions:
        with tarfile.open(root / f"{version}.tar", "w") as tar:
            tar.add(__file__, "top/file")


def test_a_regression_and_its_fix_alert_once_each(lab, hook):
    lab.axis([1, 2])
    lab.script("[ $V -lt 3 ] || [ $V -gt 4 ]")
    assert night(lab) == []
    for version, news in [(3, "regression"), (4, None), (5, "fix"), (6, None)]:
        lab.axis([version])
        assert night(lab) == ([(news, "s")] if news else [])
        assert night(lab) == []
    assert hook.events() == [("regression", "2", "3"), ("fix", "4", "5")]
    assert hook.taken[0][1]["text"] == "Regression: s, lib: last good 2, first bad 3\nexit status 1"
    assert len({body["id"] for _, body in hook.taken}) == 2


def test_editing_a_probe_repeats_no_alert_and_fixes_nothing(lab, hook):
    lab.axis([1, 2])
    for body in ["[ $V = 1 ]", "[ $V = 1 ] # reworded", "true", "[ $V = 1 ] # and back"]:
        lab.script(body)
        lab.run("nightly", "--changed")
    assert hook.events() == [("regression", "1", "2")]


def test_old_history_and_a_probe_that_never_passed_do_not_alert(lab, hook):
    lab.axis([1, 2, 3])
    lab.script("[ $V != 2 ]", "old.sh")
    lab.script("false", "never.sh")
    assert night(lab) == [("failing", "never")]
    assert hook.taken == []


def test_a_sweep_with_other_flags_is_not_the_probe(lab, hook):
    lab.axis([1, 2])
    lab.script('[ -z "$1" ] || [ $V = 1 ]')
    night(lab)
    lab.run("sweep", "--flags", "x")
    assert night(lab, "--changed") == [] == hook.taken


def test_new_versions_are_fetched_and_the_gap_is_bisected(lab, hook):
    lab.configure("[cubisect]\nrecent-versions = 2")
    publish(lab, 1, 2)
    lab.script("[ $V -lt 17 ]")
    assert lab.json("nightly")["run"]["fetched"] == ["lib 2"]
    publish(lab, *range(3, 41))
    run = lab.json("nightly")["run"]
    assert (run["fetched"], run["bisected"]) == (["lib 40", "lib 39"], ["s"])
    assert hook.events() == [("regression", "16", "17")]
    assert lab.json("nightly")["run"]["cells"] == {"fail": 2}


def test_a_late_patch_to_an_old_release_is_new(lab):
    publish(lab, "1.0", "2.0")
    lab.script("true")
    night(lab)
    publish(lab, "1.1")
    assert lab.json("nightly")["run"]["fetched"] == ["lib 1.1"]


def test_what_changed_runs_first_and_nothing_twice(lab):
    order = lab.root / "order"
    lab.axis([1, 2])
    lab.script(f"echo a$V >> {order}", "a.sh")
    night(lab)
    order.unlink()
    lab.axis([3])
    lab.script(f"echo z$V >> {order}", "z.sh")
    night(lab)
    tried = order.read_text().split()
    assert (sorted(tried[:4]), sorted(tried[4:])) == (["a3", "z1", "z2", "z3"], ["a1", "a2"])
    night(lab, "--changed")
    assert order.read_text().split() == tried


def test_a_new_driver_that_breaks_every_toolkit_is_confirmed_and_told(nvrtc, hook):
    nvrtc.write("k.sh", "# probe.uses: lib\n[ ! -e ${LD_LIBRARY_PATH##*:}/broken ]")
    nvrtc.axis([1, 2])
    nvrtc.fake_gpu("999.1.0")
    assert night(nvrtc) == []
    nvrtc.fake_gpu("999.2.0", broken=1)
    assert night(nvrtc) == [("failing", "k")]
    nvrtc.fake_gpu("999.3.0")
    assert night(nvrtc) == [("fix", "k")]
    assert hook.events() == [("failing", None, None), ("fix", None, None)]
    assert "driver 999.2.0" in hook.taken[0][1]["text"]


def test_a_kernel_boundary_is_confirmed_against_a_version_tried_earlier(nvrtc, hook):
    everything = nvrtc.env["CUBISECT_TOOLKITS"].split(":")
    nvrtc.fake_gpu()
    nvrtc.write("k.cu", marked("fake_wrong", "__CUDACC_VER_MINOR__ >= 6"))
    nvrtc.use(*everything[:2])
    night(nvrtc)
    nvrtc.use(*everything)
    assert night(nvrtc, "--changed") == [("regression", "k")]
    assert hook.events() == [("regression", "12.4.127", "12.6.85")]


def test_breaking_along_one_of_two_axes_is_one_alert(lab, hook):
    lab.axis([1, 2])
    lab.axis([1, 2], "other")
    lab.write("s.sh", "# probe.uses: other lib\n[ $CUBISECT_LIB_VERSION != 3 ]")
    for version in (3, 4):
        night(lab)
        lab.axis([version])
    night(lab)
    assert hook.events() == [("regression", "2", "3"), ("fix", "3", "4")]


def test_an_alert_waits_for_its_webhook_and_keeps_the_address_secret(lab, hook):
    lab.configure(f"slack-webhook = {hook.url}/slack\npublic-url = https://ci.example.org/c")
    lab.axis([1, 2])
    lab.script("[ $V = 1 ]", "<!channel> & co.sh")
    hook.status = 503
    refused = lab.run("nightly", status=2)
    assert "HTTP status 503" in refused.stderr
    hook.status = 200
    night(lab)
    night(lab)
    (_, plain), (path, slack) = hook.taken
    assert plain == hook.refused[0][1]
    assert plain["url"] == "https://ci.example.org/c/probes/%3C%21channel%3E%20%26%20co"
    assert (path, slack["text"]) == (
        "/slack",
        f"Regression: &lt;!channel&gt; &amp; co, lib: last good 1, first bad 2\n"
        f"exit status 1\n<{plain['url']}>",
    )
    kept = b"".join(path.read_bytes() for path in lab.home.glob("cubisect.db*"))
    assert "s3cret" not in refused.stdout + refused.stderr and b"s3cret" not in kept


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("webhook http://127.0.0.1/s3cret", "line 2 is neither"),
        ("webhook: http://127.0.0.1/s3cret?a=b", "has no key 'webhook'"),
        ("webhook = ftp://127.0.0.1/s3cret", "webhook must be one address"),
        ("schedule = 25:00", "schedule is times of day"),
        ("stall-after = soon", "stall-after is a time"),
        ("[axis a]\nsource = dri", "did you mean 'dir'"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(lab, line, said):
    lab.configure(f"[cubisect]\n{line}")
    message = lab.refusal("nightly")
    assert said in message and "s3cret" not in message


def test_a_run_that_can_try_nothing_is_not_a_quiet_night(lab, hook):
    lab.write("k.cu", "int x;")
    assert lab.json("nightly", status=2)["run"]["state"] == "failed"
    ((_, alert),) = hook.taken
    assert alert["event"] == "stalled" and "no nvcc is installed" in alert["text"]


def test_runs_never_overlap_and_a_killed_one_is_resumed(lab):
    gate, order = lab.root / "gate", lab.root / "order"
    lab.configure("[cubisect]\njobs = 1")
    lab.axis([1, 2, 3])
    lab.script(f"echo $V >> {order}; while [ $V = 2 -a -e {gate} ]; do sleep 0.02; done")
    night(lab)
    gate.touch()
    order.write_text("")
    with lab.start("nightly") as first:
        wait_until(lambda: lab.trial_count() == 4 and "2" in order.read_text())
        with lab.start("nightly") as second:
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(0.5)
            assert order.read_text().split() == ["1", "2"]
            first.kill()
            wait_until(lambda: len(order.read_text().split()) == 3)
            gate.unlink()
            assert second.wait(60) == 0
    assert order.read_text().split() == ["1", "2", "2", "3"]
    assert lab.sql("SELECT state FROM runs") == [("finished",)] * 2


def test_the_probes_come_from_a_git_repository(lab, hook):
    def commit():
        git = ["git", "-C", lab.probes, "-c", "user.name=t", "-c", "user.email=t@example.org"]
        for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "probes"]):
            subprocess.run(git + words, check=True)

    lab.configure(f"probes-repository = file://{lab.probes}\nprobes = gpu")
    lab.axis([1, 2])
    gone = lab.script("false", "gpu/gone.sh")
    commit()
    assert night(lab) == [("failing", "gone")]
    gone.unlink()
    lab.script("[ $V = 1 ]", "gpu/new.sh")
    commit()
    lab.script("false", "gpu/uncommitted.sh")
    assert night(lab) == [("regression", "new")]
    assert [probe["name"] for probe in lab.json("list", "probes")["probes"]] == ["new"]
    (lab.probes / ".git").rename(lab.root / "away")
    run = lab.json("nightly")["run"]
    assert "cannot fetch" in run["problems"][0] and run["cells"] == {"pass": 1, "fail": 1}
