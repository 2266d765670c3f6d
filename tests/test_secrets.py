"""No credential reaches a message, the home, a pack, a page or a probe."""

import gzip
import io
import json
import os
import re
import tarfile
import urllib.request
from datetime import UTC, datetime
from hashlib import sha256

import pytest
from conftest import HAS_CONDA
from harness import KERNEL
from mirror import archive, entry
from test_nightly_axes import Site

SECRET = "hunter2"
TOKEN = f"t/tk-{SECRET}-0123456789"
PROXIES = ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@pytest.fixture
def site(lab):
    lab.env = {name: value for name, value in lab.env.items() if not name.startswith("PIP_")}
    with Site(lab.root / "site") as server:
        server.login = server.url.replace("//", f"//me:{SECRET}@")
        lab.env |= dict.fromkeys(PROXIES, server.login)
        lab.env |= dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1")
        lab.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1", "PIP_RETRIES": "0"}
        lab.env |= {"CONDA_PKGS_DIRS": str(lab.root / "packages"), "SOME_TOKEN": SECRET}
        yield server
        server.shutdown()


def publish_conda(site, channel):
    record = {"name": "lib", "version": "1", "build": "0", "build_number": 0, "depends": []}
    record["subdir"] = "noarch"
    members = {"info/index.json": json.dumps(record), "info/files": "lib.h", "lib.h": "1"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as tar:
        for member, text in members.items():
            tar.addfile(entry(member, size=len(text)), io.BytesIO(text.encode()))
    content = packed.getvalue()
    record |= {"size": len(content), "sha256": sha256(content).hexdigest()}
    site.put(f"{channel}/noarch/lib-1-0.tar.bz2", content)
    listing = json.dumps({"packages": {"lib-1-0.tar.bz2": record}})
    site.put(f"{channel}/noarch/repodata.json", listing.encode())


def working_axes(site):
    today = datetime.now(UTC).date()
    site.put(f"dated/{today:%Y%m%d}.tar", archive({"lib.h": b"1"}))
    site.wheel("toy", "1.0")
    site.wheel("friend", "1.0")
    friend = f"friend@{site.login}/simple/friend/friend-1.0-py3-none-any.whl?token={SECRET}"
    axes = {
        "wheels": f"source = pip\npackage = toy\nindex = {site.login}/simple\nwith = {friend}",
        "dated": f"source = url\nurl = {site.login}/dated/{{date}}.tar?sig={SECRET}\n"
        f"since = {today}",
    }
    if HAS_CONDA:
        for channel in (f"{TOKEN}/private", "private"):  # some clients drop the token for packages
            publish_conda(site, channel)
        axes["envs"] = f"source = conda\npackage = lib\nchannel = {site.login}/{TOKEN}/private"
    return axes


def failing_axes(site):
    site.put("links/index.html", f'<a href="gone-1.tar?sig={SECRET}">'.encode())
    site.put("bad/toy/index.html", f'<a href="toy-1-py3-none-any.whl?sig={SECRET}">'.encode())
    host = site.url.removeprefix("http://")
    addresses = [
        f"{site.url}/gone?token={SECRET}",
        f"{site.url}/gone?user=a@b&token={SECRET}",
        f"{site.url}/{TOKEN}/gone",
        f"http://{SECRET}@{host}/gone",
        f"http://me:{SECRET}{'x' * 400}@{host}/gone",
    ]
    settings = [f"source = {kind}\nurl = {a}" for kind in ("url", "git") for a in addresses]
    settings += [f"source = conda\nchannel = {a}" for a in addresses if HAS_CONDA]
    settings += [
        f"source = url\nurl = {site.url}/links/",
        f"source = url\nurl = me:{SECRET}@{host}/gone",
        f"source = pip\npackage = toy\nindex = {site.login}/bad",
        f"source = dir\npath = {site.login}/gone",
        f"source = {site.login}",
    ]
    return {f"failing{n}": text for n, text in enumerate(settings)}


def test_no_credential_leaves_the_configuration_or_the_environment(nvrtc, site):
    lab, seen = nvrtc, {}

    def run(*args, status=None):
        done = lab.run(*args, status=status)
        seen[args] = done.stdout + done.stderr

    working, failing = working_axes(site), failing_axes(site)
    for name, settings in (working | failing).items():
        lab.configure(f"[axis {name}]\n{settings}")
    lab.configure(f"[axis toolkit]\nmirror = {site.login}/gone?token={SECRET}")
    run("fetch", "nvrtc", "--from", "nvidia", status=2)
    for name in failing:
        run("fetch", name, status=2)
    for name in working:
        run("fetch", name, status=0)
        lab.write(f"{name}.sh", f"# probe.uses: {name}\n# probe.control: true\nenv; exit 1\n")
    lab.write("gpu.sh", "# probe.uses: dated\n# probe.requires: gpu\nenv\n")
    lab.write("k.cu", KERNEL + " {}\n")
    run("nightly")
    run("sweep", "--pack", "work.pack", "--arch", "sm_90", "--junit", "report.xml", status=0)
    for args in (["doctor"], ["list"], ["list", "probes"], *(["show", name] for name in working)):
        run(*args)
        run(*args, "--json")
    assert "CUBISECT_DATED_PREFIX" in seen["show", "dated"]

    settings = (lab.home / "cubisect.ini").read_text()  # the daemon refuses an unknown source
    (lab.home / "cubisect.ini").write_text(
        settings.replace(f"source = {site.login}", "source = dir")
    )
    with lab.start("serve", "--listen", "127.0.0.1:0", "--no-runs") as server:
        address = re.search(r"http://.*?/", server.stdout.readline())[0]
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            for path in ("", "probes/dated", "cells/1", "api/cells/2", "healthz", "metrics"):
                seen[f"/{path}"] = browser.open(address + path).read().decode()
        finally:
            server.terminate()
        seen["serve"] = "".join(server.communicate())

    pack = (lab.root / "work.pack").read_bytes()
    header, magic, body = pack.partition(b"\x1f\x8b")
    seen["pack"] = (header + gzip.decompress(magic + body)).decode("latin-1")
    for path in (lab.root / "report.xml", *lab.home.rglob("*")):
        content = path.read_bytes() if path.is_file() and path.name != "cubisect.ini" else b""
        seen[path] = f"{path}\n{content.decode('latin-1')}"
    leaks = {where: re.findall(f".{{,80}}{SECRET}", t) for where, t in seen.items() if SECRET in t}
    assert leaks == {}


def test_addresses_that_differ_only_in_their_query_are_different_sources(lab, site):
    site.put("builds/lib-1.tar", archive({"lib.h": b"1"}))
    settings = f"[axis lib]\nsource = url\nurl = {site.url}/builds/?project="
    (lab.home / "cubisect.ini").write_text(settings + "a")
    lab.run("fetch", "lib")
    lab.script("true")
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"
    (lab.home / "cubisect.ini").write_text(settings + "b")
    assert lab.verdict("s")["status"] == "inconclusive"
