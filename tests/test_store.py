"""The cap on the store of fetched versions."""

import os
import shutil

import pytest
from harness import wait_until


@pytest.fixture
def full(lab):
    """A store with three old versions of 100 MiB, which a fetch of about 80 MiB will join."""
    names = ["newest", "middle", "oldest"]
    builds = lab.axis([])
    lab.write("content/file", "x")
    for name in names:
        shutil.make_archive(builds / name, "gztar", lab.probes / "content")
    lab.run("fetch", "lib", "all")
    for age, name in enumerate(names, start=1):
        version = lab.home / "store/lib" / name
        (version / ".cubisect-size").write_text(str(100 << 20))
        os.utime(version, (1000 - age, 1000 - age))
    yield lab
    shutil.rmtree(lab.home)


def fetch_within(lab, mib):
    lab.configure(f"[cubisect]\nstore-mib = {mib}")
    lab.run("fetch", "nvrtc", "12.2", "--from", "pip")
    return sorted(path.name for path in lab.home.glob("store/[!.]*/[!.]*"))


def test_the_least_recently_used_go_first(full):
    full.script("true")
    full.run("sweep", "--at", "lib=oldest")
    assert fetch_within(full, 350) == ["12.2.140", "newest", "oldest"]
    assert full.verdict("s")["tested"] == ["oldest"]


def test_what_is_in_use_or_not_ours_stays(full):
    theirs = full.root / "their-toolkit"
    theirs.mkdir()
    (theirs / "file").write_text("x" * 100000)
    (full.home / "store/lib/linked").symlink_to(theirs)
    full.script(f"touch {full.root}/started; sleep 600")
    with full.start("sweep", "--at", "lib=middle") as sweep:
        wait_until((full.root / "started").exists)
        kept = fetch_within(full, 1)
        sweep.terminate()
    assert kept == ["12.2.140", "linked", "middle"]
    assert [path.name for path in theirs.iterdir()] == ["file"]
