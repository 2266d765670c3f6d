"""Carrying work to another machine, whose GPU here is the fake driver."""

import shutil
import signal
import subprocess

import pytest
from harness import KERNEL, Lab, answer, marked, wait_until

NEWER = "__CUDACC_VER_MINOR__ >= 4"


def node_of(lab, gpu=True, **settings):
    """Starts the pack in a directory of its own, with nothing of ours in its environment."""
    node = Lab(lab.root / "node")
    shutil.copyfile(lab.root / "work.pack", node.root / "my work.pack")
    (node.root / "tmp").mkdir(exist_ok=True)
    env = {"PATH": "/usr/bin:/bin", "TMPDIR": node.root / "tmp", "CUDA_VISIBLE_DEVICES": ""}
    if gpu:
        env["LD_LIBRARY_PATH"] = node.fake_gpu(**settings)
    command = ["sh", "my work.pack"]
    return subprocess.Popen(command, cwd=node.root, env=env, stderr=subprocess.PIPE, text=True)


def carry(lab, **settings):
    with node_of(lab, **settings) as node:
        assert node.wait() == 0, node.stderr.read()
    assert list((lab.root / "node/tmp").iterdir()) == []
    return lab.root / "node/my work.pack.results"


@pytest.fixture
def packed(nvrtc):
    nvrtc.write("faults.cu", marked("fake_fault", NEWER))
    nvrtc.write("rejected.cu", f"#if {NEWER}\n#error\n#endif\n{KERNEL} {{}}")
    assert nvrtc.json("sweep", "--pack", "work.pack", "--arch", "sm_90")["packed"] == 4
    return nvrtc


def test_one_trip_gives_the_verdict(packed):
    shutil.rmtree(packed.home / "cache")
    results = carry(packed, name="Far GPU")
    assert "Imported" in packed.run("import", results).stdout
    for name in ("faults", "rejected"):
        verdict = packed.verdict(name)
        assert answer(verdict) == ("regressed", "12.2.140", "12.4.127", None)
        assert verdict["held"]["gpu"] == "Far GPU"
    trial = packed.json("show", "faults", "12.4")["trials"][0]
    assert "-arch=sm_90" in trial["command"] and trial["loaded"][-1].endswith("999.1.0")


def test_importing_twice_changes_nothing(packed):
    results = carry(packed)
    added = packed.json("import", results)["added"]
    dump = [packed.sql(f"SELECT * FROM {table}") for table in ("trials", "cells")]
    results.write_bytes(b"\xef\xbb\xbf" + results.read_bytes().replace(b"\n", b"\r\n"))
    again = packed.json("import", results)
    assert (again["added"], again["already_stored"]) == (0, added)
    assert dump == [packed.sql(f"SELECT * FROM {table}") for table in ("trials", "cells")]


def test_each_gpu_model_has_its_own_verdict(packed):
    carry(packed, name="One")
    packed.run("import", carry(packed, name="Two"))
    verdicts = packed.json("first-bad", "faults")["verdicts"]
    assert sorted(verdict["held"]["gpu"] for verdict in verdicts) == ["One", "Two"]


def test_results_cut_short_give_no_unconfirmed_verdict(packed):
    results = carry(packed)
    lines = results.read_text().splitlines()
    results.write_text("\n".join(lines[:5]) + "\n" + lines[5][:40])
    done = packed.run("import", results)
    assert "cut short" in done.stderr and "Imported 4 new" in done.stdout
    assert packed.verdict("faults")["doubt"] == "unconfirmed"


def test_other_files_are_refused(packed, tmp_path):
    results = carry(packed)
    count = packed.trial_count()
    assert "not made in this home" in Lab(tmp_path / "other").refusal("import", results)
    assert "is the pack itself" in packed.refusal("import", "work.pack")
    assert "not the results file" in packed.refusal("import", "probes/faults.cu")
    assert "No such file" in packed.refusal("import", "nothing")
    assert packed.trial_count() == count


def test_what_a_pack_needs(packed):
    assert "add --arch" in packed.refusal("sweep", "--pack", "other.pack")
    assert "would overwrite" in packed.refusal("sweep", "--pack", "probes/faults.cu")
    with node_of(packed, gpu=False) as node:
        assert node.wait() == 2 and "no usable GPU" in node.stderr.read()
    pack = packed.root / "work.pack"
    pack.write_bytes(pack.read_bytes()[:-500])
    with node_of(packed) as node:
        assert node.wait() == 2 and "damaged" in node.stderr.read()


def test_the_node_checks_requirements_and_runs_scripts(nvrtc):
    nvrtc.axis([1])
    nvrtc.write("a.cu", f"// probe.requires: sm>=100\n// probe.flags: -arch=sm_80\n{KERNEL} {{}}")
    nvrtc.write("b/probe.sh", "# probe.uses: lib\n# probe.requires: gpu\ngrep -q yes data.txt")
    nvrtc.write("b/data.txt", "yes")
    nvrtc.run("sweep", "--pack", "work.pack")
    nvrtc.run("import", carry(nvrtc))
    assert len(nvrtc.verdict("a")["skipped"]) == 3
    assert nvrtc.verdict("b")["status"] == "good"


def test_a_stopped_pack_leaves_nothing_behind(nvrtc):
    nvrtc.write("a.cu", marked("fake_hang"))
    nvrtc.run("sweep", "--pack", "work.pack", "--arch", "sm_90")
    with node_of(nvrtc) as node:
        wait_until((nvrtc.root / "node/driver-999.1.0/contexts").exists)
        node.send_signal(signal.SIGTERM)
        assert node.wait() == 130
    assert (nvrtc.processes(), list((nvrtc.root / "node/tmp").iterdir())) == ([], [])
    assert nvrtc.json("import", "node/my work.pack.results")["added"] == 0


def test_results_with_a_hole_are_imported_as_far_as_they_are_whole(packed):
    results = carry(packed)
    whole = results.read_bytes()
    results.write_bytes(whole[:700] + bytes(512) + b"\n" + whole)
    done = packed.run("import", results)
    assert "1 damaged lines were left out" in done.stderr
    assert answer(packed.verdict("faults")) == ("regressed", "12.2.140", "12.4.127", None)
