"""What the tests of verdicts share: switches that probes read, pages, and other machines."""

import json
import re
import subprocess

from service import Daemon


def switch(lab, name):
    """A file that a probe can test for. It is outside the probe, as a machine's state is."""
    return lab.root / f"switch-{name}"


def nights(lab, count=1):
    for _ in range(count):
        lab.run("nightly", status=None)


def page(lab, path):
    with Daemon(lab, "--no-runs") as daemon:
        status, body = daemon.get(path)
    assert status == 200, body
    return body


def badge(lab, probe=None):
    """The words on a probe's badge, or on that of all probes."""
    svg = page(lab, f"/probes/{probe}/badge.svg" if probe else "/badge.svg")
    return re.search("<title>.*?: (.*?)</title>", svg)[1]


def run_pack(lab, machine, driver="999.1.0", pack="work.pack", **settings):
    """Runs a pack on the fake driver, and gives its results as if they came from `machine`."""
    before = dict(lab.env)
    place = lab.fake_gpu(driver, **settings)
    lab.env = before
    env = {"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": place, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(["sh", pack], cwd=lab.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    written = lab.root / f"{pack}.results"
    lines = [json.loads(line) for line in written.read_text().splitlines() if line]
    written.unlink()
    for line in lines:
        if "trial" in line:
            line["trial"]["machine"] = machine
    results = lab.root / f"{machine}-{len(list(lab.root.glob('*.results')))}.results"
    results.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return results
