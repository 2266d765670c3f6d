"""Each way of installing gives a cubisect that works away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import BUILD, ROOT, answer

pytestmark = pytest.mark.xdist_group("deploy")  # so that its packages are built once
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|nss_.*))\.so")

on_debian = pytest.mark.skipif(not shutil.which("dpkg"), reason="packages are made with dpkg")


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(kind, into):
    output(ROOT / "deploy/package.sh", kind, into, BUILD)
    (made,) = into.iterdir()
    return made


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    place = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", place)
    return place


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    """The .deb, unpacked."""
    place = tmp_path_factory.mktemp("deb")
    output("dpkg-deb", "--raw-extract", package("deb", place), place / "root")
    return place / "root"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    """The tarball, unpacked and moved."""
    place = tmp_path_factory.mktemp("tarball")
    made = package("tarball", place)
    output("tar", "-xf", made, "-C", place)
    return (place / made.name.removesuffix(".tar.gz")).rename(place / "my tools")


def use_installed(lab, prefix):
    lab.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    lab.command = lambda *args: ["cubisect", *map(str, args)]


def check_main_job(lab, toolkits, prefix):
    use_installed(lab, prefix)
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    probe = ("nvrtc-virtual-default-dtor", "--probes", prefix / "share/cubisect/probes")
    assert lab.outcomes(*probe) == ["pass", "compile-error"]
    assert answer(lab.verdict(*probe)) == ("regressed", "12.9.86", "13.0.48", None)


def commands(lab):
    found = re.findall(r"^  (\S+)  ", lab.run("--help").stdout, re.M)
    assert {"sweep", "first-bad"} <= set(found)
    return found


def options(lab, command):
    return set(re.findall(r"^  (?:-., )?(--[\w-]+)", lab.run(command, "--help").stdout, re.M))


def test_an_install_runs_the_main_job(lab, toolkits, prefix):
    check_main_job(lab, toolkits, prefix)


def test_an_install_does_not_fall_back_on_the_build(lab, prefix, tmp_path):
    shutil.copytree(prefix / "bin", tmp_path / "alone/bin")
    use_installed(lab, tmp_path / "alone")
    assert "build or install it again" in lab.refusal("sweep")


@on_debian
def test_the_deb_runs_the_main_job(lab, toolkits, deb):
    check_main_job(lab, toolkits, deb / "usr")


@on_debian
def test_the_deb_keeps_its_configuration_private_and_names_its_libraries(deb):
    files = sorted((deb / "etc/cubisect").iterdir())
    listed = (deb / "DEBIAN/conffiles").read_text().split()
    assert listed == [f"/{file.relative_to(deb)}" for file in files]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o640, 0o640]
    assert re.search(r"^Depends: .*libmicrohttpd", (deb / "DEBIAN/control").read_text(), re.M)


@on_debian
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(deb, tmp_path):
    text = (deb / "usr/lib/systemd/system/cubisect.service").read_text()
    unit = tmp_path / "cubisect.service"
    unit.write_text(text.replace("=/usr/bin/cubisect", f"={deb}/usr/bin/cubisect"))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True)
    assert done.returncode == 0 and b"cubisect" not in done.stderr, done.stderr


def test_the_unit_makes_every_device_file_and_reaches_mps(tmp_path):
    unit = (ROOT / "deploy/debian/cubisect.service").read_text()
    for bus, minor in (("0000:18:00.0", 0), ("0000:2a:00.0", 3)):
        (tmp_path / bus).mkdir()
        (tmp_path / bus / "information").write_text(f"Model: \t H100\nDevice Minor: \t {minor}\n")
    script = "\n".join(re.findall(r"^ExecStartPre=-\+(.*)", unit, re.M))
    script = script.replace("/usr/bin/nvidia-modprobe", "/bin/echo")
    calls = output("sh", "-c", script.replace("/proc/driver/nvidia/gpus", str(tmp_path)))
    assert calls.splitlines() == ["-c 255", "-c 0", "-c 3", "-u -c 0"]
    assert "\nBindPaths=-/tmp/nvidia-mps\n" in unit


@on_debian
def test_the_tarball_runs_the_main_job_and_serves_it_on_its_own_libraries(lab, toolkits, tarball):
    check_main_job(lab, toolkits, tarball)
    probes = tarball / "share/cubisect/probes"
    with lab.start("serve", "--listen", "127.0.0.1:0", "--json", "--probes", probes) as server:
        try:
            url = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["url"]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"{url}api/probes/nvrtc-virtual-default-dtor/first-bad") as reply:
                assert json.load(reply)["verdicts"][0]["first_bad"] == "13.0.48"
            maps = Path(f"/proc/{server.pid}/maps").read_text()
        finally:
            server.terminate()
    loaded = {Path(path) for path in re.findall(r" (/.*\.so[.\d]*)$", maps, re.M)}
    ours = {path for path in loaded if not GLIBC.match(path.name)}
    assert ours == set((tarball / "lib/cubisect").iterdir())


@on_debian
def test_the_wheel_answers_with_nothing_fetched_and_finds_the_corpus(lab, tmp_path_factory):
    place = tmp_path_factory.mktemp("wheel")
    wheel = package("wheel", place)
    output("python3", "-m", "pip", "install", "--no-index", "--prefix", place / "env", wheel)
    (program,) = place.glob("env/**/bin/cubisect")
    use_installed(lab, program.parent.parent)
    lab.probes.rmdir()
    assert lab.json("known", "13.0")["bugs"]
    assert len(lab.json("list", "probes")["probes"]) >= 50


@on_debian
def test_the_tarball_has_a_licence_for_each_library(tarball):
    licences = tarball / "share/doc/cubisect/licences"
    listed = [line.split()[0] for line in (licences / "SOURCES").read_text().splitlines()]
    assert sorted(listed) == sorted(os.listdir(tarball / "lib/cubisect"))
    assert "Lesser General Public" in next(licences.glob("libglib2*.txt")).read_text()
    assert (licences / "common-licenses/LGPL-2.1").is_file()


def test_the_man_page_has_every_command_and_option(lab, prefix):
    page = (prefix / "share/man/man1/cubisect.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r'^\.SS "([\w-]+)(.*?)(?=^\.S[SH])', page, re.M | re.S))
    assert list(sections) == commands(lab)
    for command, text in sections.items():
        described = re.findall(r"^\.B (?:-., )?(--[\w-]+)", text, re.M)
        assert {"--help", *described} == options(lab, command)


def test_completion_offers_commands_options_and_probes(lab, prefix):
    def offered(*words):
        script = """
            source "$0"; COMP_WORDS=(cubisect "$@"); COMP_CWORD=$#
            _cubisect; printf '%s\n' "${COMPREPLY[@]}"
        """
        file = prefix / "share/bash-completion/completions/cubisect"
        return output("bash", "-c", script, file, *words, env=lab.env, cwd=lab.root).split()

    use_installed(lab, prefix)
    lab.write("mine.cu", "// probe.variant: debug -G\n")
    corpus = prefix / "share/cubisect/probes"
    assert offered("") == commands(lab)
    assert offered("--json", "fi") == ["first-bad"]
    assert set(offered("sweep", "--")) == options(lab, "sweep")
    assert offered("first-bad", "") == ["mine"]
    assert offered("sweep", "--check", "m") == ["mine"]
    assert offered("--probes", corpus, "bisect", "max3") == ["max3-drops-negation"]
    assert offered("show", "--probes", "=", corpus, "max3") == ["max3-drops-negation"]
    assert offered("fetch", "nv") == ["nvrtc", "nvcc", "nvdisasm"]
    for no_words in (("sweep", "--pack"), ("sweep", "-j"), ("import",), ("nonsense",)):
        assert offered(*no_words, "") == []


def test_the_sample_configuration_loads_and_shows_every_key(lab, prefix):
    sample = (prefix / "share/cubisect/cubisect.ini").read_text()
    file = lab.home / "cubisect.ini"
    lines = [re.sub(r"^#(?=\S)", "", line) for line in sample.splitlines()]
    examples = "\n".join(lines)
    for text in (sample, examples):
        file.write_text(text)
        assert lab.json("list", "probes", "--probes", lab.probes)["problems"] == []

    known = set()
    for section in ("cubisect", "axis a"):
        file.write_text(f"[{section}]\nnothing-like-any-key = 1\n")
        known |= set(lab.refusal("list").split("use one of: ")[1].split(", "))
    assert set(re.findall(r"^([\w-]+) =", examples, re.M)) == known
