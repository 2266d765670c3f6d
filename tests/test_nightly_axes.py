"""The pip, conda, dir and url axes, on packages that the tests build and serve themselves."""

import io
import json
import os
import shutil
import tarfile
import threading
import zipfile
from datetime import date, timedelta
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from conda_clients import conda_client  # noqa: F401
from conftest import HAS_CONDA
from harness import ROOT, answer
from mirror import archive, entry
from test_git_axis import Repo

needs_conda = pytest.mark.skipif(not HAS_CONDA, reason="needs a conda client")
PREFIX = "/opt/anaconda1anaconda2anaconda3"  # conda's placeholder


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
            file.getinfo(name).external_attr = (0o100755 if "/bin/" in name else 0o100644) << 16
    return packed.getvalue()


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_head(self):
        status = self.server.faults.get(self.path)
        return self.send_error(status) if status else super().send_head()


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=root))
        self.root, self.faults, self.records = root, {}, {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("ab") as file:
            file.write(content)

    def wheel(
        self,
        name,
        version,
        code="",
        needs="",
        link="",
        tag="py3-none-any",
        index="simple",
        more=None,
    ):
        """Publishes the package `name`, whose module is the first word of that."""
        stem = f"{name.replace('-', '_')}-{version}"
        info = f"{stem}.dist-info"
        members = (more or {}) | {
            f"{name.split('-')[0]}/__init__.py": f"version = '{version}'\n{code}\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + (f"Requires-Dist: {needs}\n" if needs else ""),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            f"{info}/RECORD": "",
        }
        members[f"{info}/RECORD"] = "".join(f"{member},,\n" for member in members)
        file = f"{stem}-{tag}.whl"
        self.put(f"{index}/{name}/{file}", zipped(members))
        anchor = f'<a href="{quote(file)}" {link}>{file}</a>\n'
        self.put(f"{index}/{name}/index.html", anchor.encode())

    def conda_package(self, name, version, files=None, depends=()):
        """Publishes a package in the channel that this site is. PREFIX in a file is its prefix."""
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        record |= {"depends": list(depends), "subdir": "noarch"}
        files = files or {f"share/{name}": version}
        relocated = [path for path, text in files.items() if PREFIX in text]
        members = files | {
            "info/index.json": json.dumps(record),
            "info/files": "\n".join(files),
            "info/has_prefix": "".join(f"{PREFIX} text {path}\n" for path in relocated),
        }
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:bz2") as tar:
            for path, text in members.items():
                tar.addfile(entry(path, size=len(text), mode=0o755), io.BytesIO(text.encode()))
        file, content = f"{name}-{version}-0.tar.bz2", packed.getvalue()
        self.put(f"noarch/{file}", content)
        self.records[file] = record | {"size": len(content), "sha256": sha256(content).hexdigest()}
        (self.root / "noarch/repodata.json").write_text(json.dumps({"packages": self.records}))


@pytest.fixture
def site(lab):
    # Nothing but this server may be asked for the made-up packages.
    lab.env = {name: value for name, value in lab.env.items() if not name.startswith("PIP_")}
    lab.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1", "no_proxy": "127.0.0.1"}
    with Site(lab.root / "site") as server:
        yield server
        server.shutdown()


def set_axis(lab, source, **settings):
    lines = "".join(f"{key.rstrip('_')} = {value}\n" for key, value in settings.items())
    (lab.home / "cubisect.ini").write_text(f"[axis lib]\nsource = {source}\n{lines}")


def pip_axis(lab, site, **settings):
    set_axis(lab, "pip", **{"package": "toy-lang", "index": f"{site.url}/simple"} | settings)


def python_probe(lab, code):
    lab.write("s.py", f"# probe.uses: lib\n{code}\n")


def swept(lab):
    return {cell["versions"]["lib"]: cell["outcome"] for cell in lab.cells()}


def builds(lab):
    return [install["build"] for install in lab.json("list", "lib")["lib"]]


def test_a_bad_window_among_nightlies_with_missing_days(lab, site):
    night = "1.1.dev202604{}".format
    for day in (10, 11, 12, 15, 16, 17, 18, 19):
        yanked = 'data-yanked=""' if day == 17 else ""
        site.wheel("toy-lang", night(day), f"good = {not 14 <= day <= 17}", link=yanked)
    site.wheel("toy-lang", "1.0", "good = False")
    pip_axis(lab, site, channel="nightly")
    python_probe(lab, "import toy\nassert toy.good")
    said = lab.run("bisect", "s").stdout
    assert f"last good {night(12)}, first bad {night(15)} (" in said
    assert f"last bad {night(16)}, fixed in {night(18)} (" in said
    verdict = lab.verdict("s")
    assert answer(verdict) == ("fixed", night(12), night(15), night(18))
    assert verdict["untested"] == [night(13), night(14)]
    (dated,) = lab.json("bisect", "s", "--good", "2026-04-13", "--bad", "2026-04-16")["verdicts"]
    assert answer(dated) == ("regressed", night(12), night(15), None)


def test_a_bad_window_of_nightlies_is_followed_to_its_commits(lab, site):
    repo = Repo(lab.root / "repo")
    commits = []
    for number in range(20):
        code = f"good = {not 7 <= number < 13}"
        commits.append(repo.commit(files={"toy/__init__.py": code}))
        if number in (1, 3, 9, 11, 17, 19):  # a build every second commit, but for missing days
            stamp = {"toy/config.py": f'_git_commit_hash = "{commits[-1]}"'}
            site.wheel("toy-lang", f"1.1.dev202604{10 + number // 2}", code, more=stamp)
    pip_axis(lab, site, channel="nightly", repository=repo.path)
    python_probe(lab, "import toy\nassert toy.good")
    (verdict,) = lab.json("bisect", "s")["verdicts"]
    assert answer(verdict) == ("fixed", "1.1.dev20260411", "1.1.dev20260414", "1.1.dev20260418")
    broke, mended = verdict["followed"]
    assert (broke["first_bad"], mended["fixed_in"]) == (commits[7], commits[13])


def test_channels_are_apart_and_in_pep_440_order(lab, site):
    for version in ("1!0.1", "1.10+cu12", "1.9.post1", "1.9", "1.10rc1", "1.10.dev3", "1.10a2"):
        site.wheel("toy-lang", version)
    site.wheel("toy-lang", "1.9.5", link='data-yanked="https://example.invalid/why"')
    site.wheel("toy-lang", "1.9.6", link='data-requires-python="&lt;3"')
    site.wheel("toy-lang", "1.11+cu12", tag="py3-none-win_amd64")
    pip_axis(lab, site)
    assert "there are: 1.9 1.9.post1 1.10+cu12 1!0.1" in lab.refusal("fetch", "lib", "7")
    lab.run("fetch", "lib", "1.9.post1", "1!0.1")
    python_probe(lab, "import toy\nassert '!' not in toy.version")
    assert swept(lab) == {"1.9.post1": "pass", "1!0.1": "fail"}
    assert lab.verdict("s")["untested"] == ["1.9.5", "1.9.6", "1.10+cu12", "1.11+cu12"]
    pip_axis(lab, site, channel="nightly")
    assert "there are: 1.10.dev3 1.10a2 1.10rc1" in lab.refusal("fetch", "lib", "7")
    assert builds(lab) == []


def test_dependencies_are_held_and_outlive_a_version(lab, site):
    site.wheel("toy-lang", "1", "import missing")
    site.wheel("toy-lang", "2", needs="dep<2")
    site.wheel("toy-lang", "3", needs="dep")
    for name, version in (("dep", "1"), ("dep", "2"), ("friend", "1"), ("friend", "2")):
        site.wheel(name, version, index="other")
    indexes = f"{site.url}/simple {site.url}/other"
    pip_axis(lab, site, index=indexes, with_="friend<2")
    python_probe(lab, "import toy, dep, friend\nassert dep.version + friend.version == '21'")
    lab.run("fetch", "lib", "2")
    before = builds(lab)
    assert not list(lab.home.glob("store/lib/.companions/*/toy*"))
    site.wheel("dep", "3", index="other")
    lab.configure("[cubisect]\nstore-mib = 1")
    (lab.home / "store/lib/2/.cubisect-size").write_text(str(2 << 20))
    assert "evicted lib/2" in lab.run("fetch", "lib", "3").stderr
    lab.run("fetch", "lib", "1", "2")
    assert swept(lab) == {"1": "skip", "2": "pass", "3": "pass"}  # 1 fails the control
    assert builds(lab)[1:2] == before
    pip_axis(lab, site, index=indexes, with_="friend")
    lab.run("fetch", "lib", "2")
    assert builds(lab) != before and swept(lab) == {"2": "fail"}


def test_mistakes_in_a_pip_axis(lab, site):
    site.wheel("toy-lang", "1")
    secret = site.url.replace("//", "//me:hunter2@") + "/simple"
    for settings, words in [
        ({"channel": "beta"}, "stable or nightly"),
        ({"package": "--help"}, "bare name"),
        ({"with_": "a, b"}, "only spaces"),
        ({"channel": "nightly"}, "no nightly builds of toy-lang"),
        ({"package": "absent", "index": secret}, "No matching distribution"),
    ]:
        pip_axis(lab, site, **settings)
        line = lab.refusal("fetch", "lib", "1")
        assert words in line and "hunter2" not in line


def test_a_real_package_from_pip(lab):
    set_axis(lab, "pip", package="six")
    python_probe(lab, "import six\nsix.ensure_str")
    (verdict,) = lab.json("bisect", "s", "--bad", "1.11.0", "--good", "1.12.0")["verdicts"]
    assert verdict["fixed_in"] == "1.12.0"


@needs_conda
def test_real_headers_from_conda(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.6.85"))
    set_axis(lab, "conda", package="cccl")
    lab.run("fetch", "lib", "2.5.0", "3.2.0")  # the second is in include/cccl
    head = "// probe.compiler: nvrtc\n// probe.uses: lib\n#include <cuda/version>\n"
    lab.write("a.cu", head + "static_assert(CCCL_MAJOR_VERSION == 2);")
    assert swept(lab) == {"2.5.0": "pass", "3.2.0": "fail"}


def test_conda_holds_the_with_packages(lab, site, conda_client):  # noqa: F811
    def publish(name, version):
        site.conda_package(name, version, {f"targets/any/include/{name}.h": version})
        lab.env["CONDA_PKGS_DIRS"] = str(lab.root / f"packages-{name}-{version}")  # nothing stale

    for name, version in (("lib", "0.20260101"), ("lib", "0.20260103"), ("friend", "1")):
        publish(name, version)
    set_axis(lab, "conda", channel=site.url, with_="friend")
    lab.run("fetch", "lib", "2026-01-01")
    publish("friend", "2")
    lab.script(
        "cd $CUBISECT_LIB_PREFIX/targets/any/include\n"
        "test $(cat friend.h) = 1 || exit 125; test $(cat lib.h) = 0.20260101"
    )
    (verdict,) = lab.json("bisect", "s")["verdicts"]
    assert (verdict["first_bad"], verdict["untested"]) == ("0.20260103", ["0.20260102"])


def test_a_conda_environment_runs_its_entry_scripts(lab, site, conda_client):  # noqa: F811
    lab.env["CONDA_PKGS_DIRS"] = str(lab.root / "packages")
    site.conda_package("interpreter", "1", {"bin/interpreter": '#!/bin/sh\nexec /bin/sh "$@"\n'})
    for version in ("1", "2"):
        script = f"#!{PREFIX}/bin/interpreter\ntest -d {PREFIX}/bin && test {version} = 1\n"
        site.conda_package("lib", version, {"bin/lib-test": script}, ["interpreter"])
    set_axis(lab, "conda", channel=site.url)
    lab.script("lib-test")
    lab.run("fetch", "lib", "all")
    assert swept(lab) == {"1": "pass", "2": "fail"}


def test_the_programs_of_the_with_packages_are_on_the_path(lab, site):
    site.wheel("toy-lang", "1")
    entry_points = {"runner-1.dist-info/entry_points.txt": "[console_scripts]\ntoy-run=runner:go\n"}
    site.wheel("runner", "1", "def go():\n    import toy", more=entry_points)
    pip_axis(lab, site, with_="runner")
    lab.script("toy-run")
    lab.run("fetch", "lib")
    assert swept(lab) == {"1": "pass"}


READS_VALUE = (
    "test -f $CUBISECT_LIB_PREFIX/value || exit 125; grep -q ok $CUBISECT_LIB_PREFIX/value"
)


def test_archives_in_a_directory(lab):
    root = lab.axis(["2026-02-26"])
    (root / "2026-02-26/value").write_text("ok")
    (root / "2026-02-27.zip").write_bytes(zipped({"value": "ok", "doc/a": ""}))
    (root / "2026-02-28.tar.bz2").write_bytes(archive({"value": b"ok"}, "w:bz2", top="."))
    (root / "2026-03-02.tar.gz").write_bytes(archive({"value": b"no"}, "w:gz"))
    (root / "2026-03-03.zip").write_bytes(zipped({"top/value": "no"}))
    (root / "notes.txt").write_text("")
    lab.script(READS_VALUE)
    lab.run("fetch", "lib", "all")
    assert list(swept(lab).values()) == ["pass"] * 3 + ["fail"] * 2
    assert lab.verdict("s")["untested"] == ["2026-03-01"]
    (root / "2026-03-03.zip").write_bytes(zipped({"top/value": "ok"}))
    lab.run("fetch", "lib", "all")
    assert swept(lab)["2026-03-03"] == "pass"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"<html>Sign in</html>", "cannot unpack"),
        (zipped({"../out": "", "a": ""}), "leads outside"),
        (archive({"a": entry("t/a", type=tarfile.SYMTYPE, linkname="../b")}, top="t"), "outside"),
        (archive({}), "no files"),
    ],
    ids=["page", "climbs", "link", "empty"],
)
def test_a_bad_archive_installs_nothing(lab, content, words):
    (lab.axis(["1"]) / "2.zip").write_bytes(content)
    assert words in lab.run("fetch", "lib", "2", status=2).stderr
    assert not list(lab.home.glob("store/lib/*")) and not list(lab.root.rglob("out"))


def test_a_dated_template(lab, site):
    days = [date.today() - timedelta(back) for back in range(8, -1, -1)]
    for n in (1, 2, 3, 5, 6, 8):
        content = archive({"value": b"ok" if n < 4 else b"no"}, "w:xz")
        site.put(f"{days[n]}/lib-{days[n]:%Y%m%d}.tar.xz", content)
    url = site.url.replace("//", "//me:hunter2@") + "/{iso-date}/lib-{date}.tar.xz"
    set_axis(lab, "url", url=url)
    assert "'since = ...'" in lab.refusal("fetch", "lib", "all")
    set_axis(lab, "url", url=url, since="2026-02-30")
    assert "a past date" in lab.refusal("fetch", "lib", "all")
    set_axis(lab, "url", url=url, since=days[0])
    lab.script(READS_VALUE)
    (verdict,) = lab.json("bisect", "s", "--good", days[1], "--bad", days[8])["verdicts"]
    names = [f"{day:%Y%m%d}" for day in days]
    assert answer(verdict) == ("regressed", names[3], names[5], None)
    assert verdict["untested"] == [names[4]]
    site.faults[f"/{days[2]}/lib-{names[2]}.tar.xz"] = 401
    line = lab.refusal("bisect", "s")
    assert "HTTP status 401" in line and "hunter2" not in line


def test_a_listing_page(lab, site):
    for version in (8, 9, 10):
        site.put(f"all/lib-{version}+a.zip", zipped({"value": "ok" if version < 10 else "no"}))
    site.put("all/docs-9.zip", zipped({"value": "no"}))
    site.put("all/lib-9+a.zip.sha256", b"")
    set_axis(lab, "url", url=f"{site.url}/all", package="lib-*")  # redirected to all/
    lab.script(READS_VALUE)
    lab.run("fetch", "lib", "all")
    assert swept(lab) == {"lib-8+a": "pass", "lib-9+a": "pass", "lib-10+a": "fail"}
    shutil.rmtree(site.root / "all")
    set_axis(lab, "url", url=site.url)
    assert "no archive is to be had" in lab.refusal("fetch", "lib", "all")
    assert builds(lab) == []


def test_the_corpus_without_a_warp_axis(lab):
    lab.axis(["1"])
    lab.script("true")
    for probe in ROOT.glob("probes/warp-*.py"):
        shutil.copy(probe, lab.probes)
    done = lab.run("sweep")
    assert (done.stdout + done.stderr).count("[axis warp-lang]") == 1
