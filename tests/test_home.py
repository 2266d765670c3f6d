"""The home, its database and its configuration."""

import pytest


@pytest.fixture
def swept(lab):
    lab.axis([1, 2])
    lab.script("test $V = 1")
    lab.run("sweep")
    return lab


def test_an_unwritable_home(swept):
    swept.env["CUBISECT_HOME"] = str(swept.probes / "s.sh/home")
    for command in (["sweep"], ["fetch", "nvrtc", "--from", "pip"], ["import", "x"]):
        assert "cannot write to" in swept.refusal(*command)
    assert "CUBISECT_HOME" in swept.run("doctor", status=2).stdout


def test_the_default_home_is_in_the_xdg_directories(swept):
    del swept.env["CUBISECT_HOME"]
    for kind in ("DATA", "CACHE", "CONFIG"):
        swept.env[f"XDG_{kind}_HOME"] = str(swept.root / kind)
    (swept.root / "CONFIG").mkdir()
    swept.home.rename(swept.root / "CONFIG/cubisect")
    assert swept.outcomes() == ["pass", "exit"]
    assert (swept.root / "DATA/cubisect/cubisect.db").exists()


def test_the_database_is_numbered_and_in_wal_mode(swept):
    assert swept.sql("PRAGMA user_version") == [(4,)]
    assert swept.sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize("spoil", ["newer", "damaged"])
def test_a_database_that_cannot_be_read_is_left_untouched(swept, spoil):
    path = swept.home / "cubisect.db"
    if spoil == "newer":
        swept.sql("PRAGMA user_version = 99")
    else:
        path.write_bytes(b"x" * 100 + path.read_bytes()[100:])
    before = path.read_bytes()
    for command in (["sweep"], ["first-bad", "s"], ["serve"]):
        assert str(path) in swept.refusal(*command)
    assert path.read_bytes() == before


def test_a_failed_write_is_reported_and_loses_nothing(swept):
    count = swept.trial_count()
    swept.sql("CREATE TRIGGER t BEFORE INSERT ON trials BEGIN SELECT RAISE(FAIL, 'disk full'); END")
    assert "disk full" in swept.refusal("sweep")
    assert swept.trial_count() == count


def test_several_sweeps_at_once(lab):
    lab.axis(range(1, 6))
    lab.script("true")
    sweeps = [lab.start("sweep") for _ in range(4)]
    assert [(sweep.communicate()[1], sweep.returncode) for sweep in sweeps] == [("", 0)] * 4
    assert lab.trial_count() == 20


def test_configuration_as_people_save_it(swept):
    text = "; mine\n[ Axis  LIB ]\n  Source = DIR \nPATH=../lib-builds\t\n[CUBISECT]\nJobs=1\n"
    (swept.home / "cubisect.ini").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert swept.outcomes() == ["pass", "exit"]


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("[cubisect]\nprobs = x", "did you mean 'probes'?"),
        ("[cubisect]\njobs = many", "whole number"),
        ("[axes lib]", "[axis NAME]"),
        ("just words", "line 1"),
    ],
)
def test_a_bad_configuration(lab, text, mend):
    lab.configure(text)
    message = lab.refusal("list")
    assert "cubisect.ini" in message and mend in message


def test_usage(lab):
    assert "did you mean 'sweep'?" in lab.refusal("swep")
    assert "--help" in lab.refusal("sweep", "--nope")
    assert "usage: cubisect first-bad PROBE" in lab.refusal("first-bad")
    assert "sm_90" in lab.refusal("sweep", "--arch", "hopper")
    assert "--pack" in lab.run("sweep", "--help").stdout
    assert "cubisect new" in lab.refusal("sweep")
    lab.write("a.cu", "int x;")
    assert "cubisect fetch nvcc" in lab.refusal("sweep")
    assert lab.run("--json", "--probes", lab.probes, "list", "probes").stdout.startswith("{")


def test_every_command_has_help_with_an_example(lab):
    names = [line.split()[0] for line in lab.run("help").stdout.splitlines() if line[:2] == "  "]
    assert {"sweep", "gate", "backup"} <= set(names)
    for name in names:
        text = lab.run("help", name).stdout
        assert f"Example:\n  cubisect {name}" in text
    assert text == lab.run(names[-1], "--help").stdout
    assert "did you mean 'sweep'" in lab.refusal("help", "swep")
