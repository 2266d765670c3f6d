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


# Joined here, so that no scanner takes this file for a leak.
KEY_LINES = ("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "Zm9vYmFy")
PEM = "-----{} RSA PRIVATE " + "KEY-----"
HIDDEN_IN_SOURCE = {
    '#define SERVICE_TOKEN "{}"': "q8Zr2mWx71",
    "#define DB_PASSWORD {}": "opensesame",
    'const char apiKey[] = "{}";': "plainletters",
    'std::string passphrase("{}");': "correct horse battery",
    'setenv("ACCESS_TOKEN", "{}", 1);': "zzyzxroad",
    'config = {{"client_secret": "{}"}}': "s3cr3t!value",
    'nvcc -DLICENSE_KEY=\\"{}\\" a.cu': "AAAA-BBBB-CCCC",
    "nvcc '-DPASS=\"{}\"' a.cu": "tr0ub4dor",
    "tool --token {} --verbose": "9f8e7d6c5b4a",
    'char github_token[9] = {{"{}"}};': "abcdefgh",
    "password: {}": "hunter22",
    "SIGNING_KEY={}": "0a1b2c3d4e5f60718293a4b5",
    'const char *k = "{}";': "ghp" + "_" + "a1B2" * 9,
    "id {}": "AKIA" + "ABCDEFGH12345678",
    "git clone https://me:{}@example.org/r.git": "pa55phrase",
    "curl -H 'Authorization: Bearer {}'": "abc.def.ghi",
    f'"{PEM.format("BEGIN")}\\n" "{{}}\\n" "{KEY_LINES[1]}\\n" "{PEM.format("END")}"': KEY_LINES[0],
}
ORDINARY = r"""
nvcc -DNUM_TOKENS=128 -DMAX_TOKENS=1048576 -DEOS_TOKEN=128001 -DTOKEN=uint32_t -DKEY=float4 a.cu
nvcc -DTOKENIZER=sentencepiece -DMAX_PASSWORD_LENGTH=1000000 -DUSE_SECRET=true -DPASS=forward
const auto hash_key = 0x9e3779b97f4a7c15ULL; int token = tokens2[i]; auto secret = other_value;
const char *pad_token = "<|endoftext|>", *key = "layer_norm_12.weight_0";
printf("Enter password: ", prompt, "again"); printf("token=%s done", text);
login(password=password, token=read_token(path))
export API_TOKEN=$FROM_THE_VAULT TOKEN_FILE=/etc/service/token
"""


def test_a_report_hides_secrets_and_keeps_ordinary_values(lab):
    lab.axis([1, 2])
    lines = [form.format(secret) for form, secret in HIDDEN_IN_SOURCE.items()]
    bare = " ".join(HIDDEN_IN_SOURCE.values())
    lab.script(
        f": <<'NOTES'\n{bare}\n" + "\n".join(lines) + f"{ORDINARY}NOTES\n"
        r"""printf '\033]0;title\007\033[1;31merror:\033[0m %s %s\n' "$HF_TOKEN" "$1" """
        "\necho session_token=$(echo 77aa | sed s/a/Qx9/g)\n[ $V = 1 ]"
    )
    options = ("--env", "HF_TOKEN=fromtheenvironment", "--env", "BLOCKING=1")
    report = lab.run("report", "s", *options, "--flags=--password=fromtheflags").stdout
    private = [*HIDDEN_IN_SOURCE.values(), *KEY_LINES, "fromthe", "77Qx9Qx9", "\033", "\a"]
    assert [each for each in private if each in report] == []
    assert [line for line in ORDINARY.splitlines() if report.count(line) < 2] == []
    assert "export BLOCKING='1'" in report and "\nerror: HIDDEN --password=HIDDEN\n" in report
    assert "31m" not in report.split("## Got and wanted")[1].split("## To reproduce")[0]
    assert "Put your own values in place of HIDDEN" in report
