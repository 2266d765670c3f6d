"""Fetching NVIDIA's redistributable archives, always from a mirror on the loopback address."""

import base64
import json
import os
import shutil
import signal
import socket
import tarfile
from pathlib import Path

import pytest
from harness import ROOT, wait_until
from mirror import PLATFORM, Mirror, archive, entry
from test_driver_axis import FAKE, JIT

MANIFESTS = Path(os.environ.get("CUBISECT_TEST_MANIFESTS", ROOT.parent / "shared" / "redist"))
HEADERS = "#include <cuda_fp16.h>\n#include <cuda/std/limits>\n#include <crt/host_defines.h>\n"
NO_COMPILER = "the packages hold no nvrtc"  # said only once every archive is checked and unpacked
# As in NVIDIA's archives, it links from lib64.
PROFILE = b"""
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
SYSTEM_INCLUDES += "-isystem" "$(TOP)/include/cccl" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64/stubs" "-L$(TOP)/lib64"
"""


@pytest.fixture
def mirror(lab):
    lab.env = {name: value for name, value in lab.env.items() if "_proxy" not in name.lower()}
    with Mirror() as server:
        point(lab, server.url)
        yield server
    shutil.rmtree(lab.home)


def point(lab, url):
    (lab.home / "cubisect.ini").write_text(f"[axis toolkit]\nsource = nvidia\nmirror = {url}\n")


def path_of(component):
    return component[PLATFORM]["relative_path"]


def pick(root, *patterns):
    return {str(path.relative_to(root)): path for each in patterns for path in root.glob(each)}


def stand_in(name):
    return archive({f"include/{name}.h": name.encode()}, "w:xz")


def lone_nvrtc(mirror, content=None):
    """A release whose NVRTC is one archive with no compiler in it. Gives the archive's path."""
    content = content or archive({"include/nvrtc.h": os.urandom(200_000)})
    return path_of(mirror.release("13.3.0", "13.3.33", cuda_nvrtc=content)["cuda_nvrtc"])


def failure(lab, compiler="nvrtc", *versions):
    message = lab.refusal("fetch", compiler, *versions)
    assert [path.name for path in lab.home.glob("store/**/*")] in ([], [".staging"])
    return message


def downloads(lab):
    return [path.stat().st_size for path in lab.home.glob("cache/downloads/*")]


@pytest.fixture(scope="module")
def nvrtc_archives(toolkits):
    (prefix,) = toolkits.get("nvrtc", "12.2.140")
    root = next(prefix.glob("targets/*"), None)
    if not root:
        pytest.skip("the archives are made from conda's layout")
    cccl = pick(root, "include/cub", "include/cuda", "include/nv", "include/thrust")
    crt = pick(root, "include/crt")
    runtime = {
        name: path for name, path in pick(root, "include/*").items() if name not in cccl | crt
    }
    unused = {"lib/libnvrtc_static.a": b"x", "lib/stubs/libnvrtc.so": b"x"}
    return {
        "cuda_nvrtc": archive(pick(root, "lib/libnvrtc*") | unused),
        "cuda_cudart": archive(runtime | {"lib/libcudart_static.a": b"x"}),
        "cuda_cccl": archive(cccl),
        "cuda_nvcc": archive(crt | {"bin/nvcc": b"x"}, "w:xz"),
    }


def test_an_nvrtc_is_fetched_and_compiles(lab, mirror, nvrtc_archives):
    release = mirror.release("12.2.2", "12.2.140", libcublas=stand_in("cublas"), **nvrtc_archives)
    library = path_of(release["cuda_nvrtc"])
    mirror.faults[library] = ["cut"]
    lab.home.joinpath("cubisect.ini").write_text(f"[axis toolkit]\nmirror = {mirror.url}/\n")
    (done,) = lab.json("fetch", "nvrtc", "12.2.2", "--from", "nvidia")["nvrtc"]
    assert (done["version"], done["state"]) == ("12.2.140", "installed")
    assert mirror.archives_asked() == sorted(path_of(release[name]) for name in nvrtc_archives)
    assert mirror.starts(library).count(0) == 1 and len(mirror.starts(library)) > 4  # in segments
    assert downloads(lab) == []
    assert not pick(Path(done["prefix"]), "bin", "lib/*.a", "lib/stubs")
    lab.write("a.cu", f"// probe.compiler: nvrtc\n{HEADERS}")
    lab.write("b.cu", '// probe.compiler: nvrtc\nstatic_assert(__CUDACC_VER_BUILD__ == 140, "");')
    assert lab.outcomes() == ["pass", "pass"]

    mirror.requests.clear()
    assert lab.json("fetch", "nvrtc", "--from", "nvidia")["nvrtc"][0]["state"] == "present"
    assert mirror.requests == [("", 0)]


def test_an_nvcc_is_fetched_and_links(lab, mirror, toolkits):
    (prefix,) = toolkits.get("nvcc", "13.2.51")
    root = next(prefix.glob("targets/*"), None)
    if not root:
        pytest.skip("the archives are made from conda's layout")
    tools = pick(prefix, "bin/*") | {"bin/nvcc.profile": PROFILE}
    needed = {
        "cuda_nvcc": archive(tools),
        "libnvvm": archive(pick(prefix, "nvvm/bin", "nvvm/libdevice")),
        "cuda_crt": archive(pick(root, "include/crt")),
        "cuda_cccl": archive(pick(root, "include/cccl", "include/nv")),
        "cuda_cudart": archive(pick(root, "include/*.h*", "lib/libcuda*", "lib/stubs")),
    }
    release = mirror.release("13.2.0", "13.2.51", cuda_nvrtc=stand_in("nvrtc"), **needed)
    (done,) = lab.json("fetch", "nvcc", "13.2")["nvcc"]
    assert (done["version"], done["state"]) == ("13.2.51", "installed")
    assert mirror.archives_asked() == sorted(path_of(release[name]) for name in needed)
    assert Path(done["prefix"], "lib64/libcudart_static.a").is_file()
    lab.write("a.cu", HEADERS)
    lab.write("b.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }")
    assert lab.outcomes() == ["pass", "waiting"]  # built and linked, it waits for a GPU


def test_two_commands_share_one_download(lab, mirror, nvrtc_archives):
    library = path_of(mirror.release("12.2.2", "12.2.140", **nvrtc_archives)["cuda_nvrtc"])
    mirror.faults[library] = ["stall"]
    with lab.start("fetch", "nvrtc") as first:
        wait_until(lambda: mirror.starts(library))
        with lab.start("fetch", "nvrtc") as second:
            digest = json.loads(mirror.files["redistrib_12.2.2.json"])["cuda_nvrtc"][PLATFORM][
                "sha256"
            ]
            try:
                wait_until(lambda: has_open(second, digest))
            finally:
                mirror.released.set()
            assert (first.wait(), second.wait()) == (0, 0)
    assert mirror.starts(library).count(0) == 1 and len(mirror.starts(library)) > 4  # in segments
    assert [each["version"] for each in lab.json("list", "nvrtc")["nvrtc"]] == ["12.2.140"]


def has_open(process, name):
    try:
        return any(fd.readlink().name == name for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def test_archives_of_another_version_are_not_installed(lab, mirror, nvrtc_archives):
    mirror.release("12.2.1", "12.2.128", **nvrtc_archives)
    assert "hold nvrtc 12.2.140 instead" in failure(lab)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_later_fetch_resumes_an_interrupted_one(lab, mirror, number):
    path = lone_nvrtc(mirror)
    half = len(mirror.files[path]) // 2
    mirror.faults[path] = ["stall"]
    with lab.start("fetch", "nvrtc") as fetch:
        wait_until(lambda: downloads(lab) == [half])
        fetch.send_signal(number)
        fetch.communicate()
    assert fetch.returncode == -number and mirror.starts(path) == [0]
    assert NO_COMPILER in failure(lab)
    assert mirror.starts(path) == [0, half]


def test_a_server_that_ignores_ranges_is_asked_from_the_start(lab, mirror):
    path = lone_nvrtc(mirror)
    mirror.faults[path], mirror.honours_range = ["cut"], False
    assert NO_COMPILER in failure(lab)
    assert mirror.starts(path) == [0, len(mirror.files[path]) // 2, 0]


def test_a_spoilt_partial_download_is_replaced(lab, mirror):
    place = mirror.release("13.3.0", "13.3.33", cuda_nvrtc=stand_in("a"))["cuda_nvrtc"][PLATFORM]
    (lab.home / "cache/downloads").mkdir()
    (lab.home / "cache/downloads" / place["sha256"]).write_text("spoilt")
    assert NO_COMPILER in failure(lab)
    assert mirror.starts(place["relative_path"]) == [len("spoilt"), 0]


def test_a_wrong_hash_leaves_nothing(lab, mirror):
    path = lone_nvrtc(mirror)
    mirror.files[path] = mirror.files[path][:-1] + b"x"
    assert "wrong SHA-256" in failure(lab)
    assert downloads(lab) == [] and mirror.starts(path) == [0]
    mirror.files[path] += b"more"
    assert "larger than it should be" in failure(lab)


@pytest.mark.parametrize(
    ("faults", "tries", "said"),
    [([404], 1, "status 404"), ([503, 429], 3, NO_COMPILER), ([503] * 9, 4, "try again later")],
)
def test_only_errors_that_may_pass_are_retried(lab, mirror, faults, tries, said):
    path = lone_nvrtc(mirror)
    mirror.faults[path] = list(faults)
    assert said in failure(lab)
    assert len(mirror.starts(path)) == tries and downloads(lab) == []


def test_redirects_are_followed_but_not_to_files(lab, mirror):
    path = lone_nvrtc(mirror)
    mirror.files["moved/here"] = mirror.files[path]
    (lab.root / "local").write_bytes(mirror.files[path])
    targets = [f"{mirror.url}/moved/here", (lab.root / "local").as_uri()]
    mirror.faults[path] = [("Location", target) for target in targets]
    assert NO_COMPILER in failure(lab) and mirror.starts("moved/here") == [0]
    assert "Unsupported protocol" in failure(lab)


def test_a_proxy_is_honoured(lab, mirror):
    path = lone_nvrtc(mirror)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/redist/"
        point(lab, url)
        lab.env["http_proxy"] = f"http://{mirror.address}"
        assert NO_COMPILER in failure(lab)
        assert [target for target, _ in mirror.heard] == [
            url,
            url + "redistrib_13.3.0.json",
            url + path,
        ]
        lab.env["no_proxy"] = "127.0.0.1"
        assert "check the network" in failure(lab) and len(mirror.heard) == 3


def test_a_password_is_sent_and_never_shown(lab, mirror):
    del mirror.files[lone_nvrtc(mirror)]
    point(lab, f"http://me:hunter2@{mirror.address}/redist")
    message = failure(lab)
    assert f"{mirror.url}/cuda_nvrtc/" in message and "hunter2" not in message
    assert (
        mirror.heard[-1][1]["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
    )
    point(lab, f"me:hunter2@{mirror.address}/redist")
    message = failure(lab)
    assert "must start with http" in message and "hunter2" not in message


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(f"top/include/{name}", type=kind, linkname=target)


# From include/ in the staging directory, this many steps lead to the lab's root.
OUT = "../" * 7


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ([entry(f"top/include/{OUT}escaped")], "leads outside"),
        ([entry("{root}/escaped")], "leads outside"),
        ([link("a", "{root}"), entry("top/include/a/escaped")], "links outside"),
        ([link("a", OUT), entry("top/include/a/escaped")], "links outside"),
        ([link("a", "../"), link("b", "a/..")], "links outside"),
        ([link("a", "../"), link("a/b", "../")], "links outside"),
        ([link("a", f"top/include/{OUT}home/cubisect.ini", tarfile.LNKTYPE)], "links outside"),
        ([entry("top/include/a", type=tarfile.FIFOTYPE)], "is not a file"),
        ([entry("top/include/a", size=1 << 40)], "unreasonably large"),
        ([entry("top/include/a"), link("b", "../include/a")], NO_COMPILER),
        ([entry("top/include/a"), link("b", "top/include/a", tarfile.LNKTYPE)], NO_COMPILER),
    ],
)
def test_an_archive_stays_inside_its_directory(lab, mirror, members, said):
    for member in members:
        member.name = member.name.format(root=lab.root)
        member.linkname = member.linkname.format(root=lab.root)
    lone_nvrtc(mirror, b"".join(member.tobuf() for member in members) + bytes(1024))
    assert said in failure(lab)
    assert not list(lab.root.glob("**/escaped"))


def test_what_is_not_an_archive_is_refused(lab, mirror):
    lone_nvrtc(mirror, b"not an archive")
    assert "cannot unpack the archive of cuda_nvrtc" in failure(lab)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("relative_path", "../other/a.tar.xz"),
        ("relative_path", "a/%2e%2e/a.tar.xz"),
        ("sha256", "../../cubisect.ini"),
        ("size", "-1"),
    ],
)
def test_a_manifest_is_not_trusted(lab, mirror, key, value):
    component = mirror.component("cuda_nvrtc", "13.3.33", stand_in("nvrtc"))
    component[PLATFORM][key] = value
    mirror.publish("13.3.0", {"cuda_nvrtc": component})
    assert f"a bad {key}" in failure(lab)
    assert mirror.archives_asked() == []


def test_a_version_cannot_be_a_path(lab, mirror):
    mirror.release("13.3.0", "../../13.3.33", cuda_nvrtc=stand_in("nvrtc"))
    said = lab.run("fetch", "nvrtc", status=2).stderr
    assert "13.3.0 is left out" in said and "there are: none" in said


def test_an_unreadable_manifest_is_neither_passed_over_nor_kept(lab, mirror):
    assert "lists no redistrib" in failure(lab)
    lone_nvrtc(mirror)
    mirror.files["redistrib_13.4.1.json"] = b'{"error": "log in"}'
    assert "redistrib_13.4.1.json is not a release manifest" in failure(lab, "nvrtc", "13.3")
    mirror.release("13.4.1", "13.4.59", cuda_nvrtc=stand_in("nvrtc"))
    assert "there are: 13.3.33 13.4.59" in failure(lab, "nvrtc", "9")


def test_a_missing_component_is_named(lab, mirror):
    mirror.release("12.2.2", "12.2.140", cuda_nvrtc=stand_in("a"), cuda_cudart=stand_in("b"))
    assert "release 12.2.2 has no cuda_cccl" in failure(lab)


def test_the_forms_of_cuda_13_3(lab, mirror):
    names = ("cuda_nvcc", "cuda_nvrtc", "cuda_cudart", "cuda_crt", "libnvvm", "cuda_compat")
    release = {name: mirror.component(name, "13.3.33", stand_in(name)) for name in names}
    release["cccl"] = mirror.component("cccl", "13.3.3.3.1", stand_in("cccl"))
    paths = {name: path_of(component) for name, component in release.items()}
    other = mirror.component("other", "1", stand_in("other"))[PLATFORM]
    for name, variant in (("cuda_compat", "13.3"), ("cuda_crt", "13.3"), ("libnvvm", "13")):
        places = {"cuda12": other, f"cuda{variant}": release[name][PLATFORM]}
        release[name] |= {"cuda_variant": ["12", variant], PLATFORM: places}
    mirror.publish("13.3.0", release | {"release_label": "13.3.0", "release_product": "cuda"})
    assert NO_COMPILER in failure(lab)
    assert mirror.archives_asked() == [paths.pop("cuda_nvrtc")]
    mirror.requests.clear()
    assert "hold no nvcc" in failure(lab, "nvcc")
    assert mirror.archives_asked() == sorted(set(paths.values()) - {paths["cuda_compat"]})


def test_releases_that_share_a_compiler_are_one_candidate(lab, mirror):
    names = ("cuda_nvrtc", "cuda_cudart", "cuda_cccl", "cuda_crt")
    release = mirror.release("13.0.1", "13.0.88", **{name: stand_in(name) for name in names})
    mirror.publish("13.0.2", release)
    release["cuda_cudart"] = mirror.component("cuda_cudart", "13.0.96", stand_in("newer"))
    mirror.publish("13.0.10", release)
    (done,) = lab.json("fetch", "nvrtc", "all", status=2)["nvrtc"]
    assert done["version"] == "13.0.88"
    assert mirror.archives_asked() == sorted(map(path_of, release.values()))


def test_manifests_in_the_old_format_are_passed_over(lab, mirror):
    old = {"fabricmanager": {"450.1": {PLATFORM: "fabricmanager/a.tar.gz"}}}
    for label in ("11.0.3", "11.4.1"):
        mirror.files[f"redistrib_{label}.json"] = json.dumps(old).encode()
    lone_nvrtc(mirror)
    assert NO_COMPILER in failure(lab)


def test_a_new_release_is_fetched_by_its_label(lab, mirror):
    names = ("cuda_nvcc", "cuda_cudart", "cccl", "cuda_crt", "libnvvm")
    contents = {name: stand_in(name) for name in names}
    release = mirror.release("13.90.0", "13.90.41", **contents)
    mirror.release("13.90.1", "13.90.86", **contents)
    assert "nvcc 13.90.41 was not installed" in failure(lab, "nvcc", "13.90.0")
    assert mirror.archives_asked() == sorted(map(path_of, release.values()))


def whole_driver(version):
    libraries = {f"libcuda.so.{version}": FAKE, f"{JIT}.{version}": b"jit", "libEGL.so.1": b"x"}
    return archive({f"lib/{name}": file for name, file in libraries.items()} | {"bin/smi": b"x"})


def test_a_compatibility_set_is_taken_from_the_whole_driver(lab, mirror):
    lab.fake_gpu("570.1.0")
    mirror.release("12.9.1", "575.57.08", nvidia_driver=whole_driver("575.57.08"))
    compat = {"compat/libcuda.so.590.48.01": FAKE, f"compat/{JIT}.590.48.01": b"jit"}
    both = mirror.release("13.1.1", "590.48.01", cuda_compat=archive(compat), nvidia_driver=b"big")
    older, newer = lab.json("fetch", "driver", "575..595", "--from", "nvidia")["driver"]
    assert sorted(pick(Path(older["prefix"]), "*/*")) == [
        "compat/libcuda.so.575.57.08",
        f"compat/{JIT}.575.57.08",
    ]
    assert path_of(both["nvidia_driver"]) not in mirror.archives_asked()
    lab.write("s.sh", "# probe.uses: driver\ntrue")
    ran = {cell["versions"]["driver"] for cell in lab.cells() if cell["outcome"] == "pass"}
    assert ran == {"570.1.0", older["version"], newer["version"]}


def test_drivers_after_cuda_13_3_have_a_directory_of_their_own(lab, mirror):
    mirror.release("620.70.06", "620.70.06", nvidia_driver=whole_driver("620.70.06"))
    drivers = {f"nvidia-driver/redist/{name}": file for name, file in mirror.files.items()}
    drivers["nvidia-driver/redist/"] = mirror.listing()
    mirror.files = {}
    mirror.release("13.0.2", "580.95.05", nvidia_driver=whole_driver("580.95.05"))
    cuda = {f"cuda/redist/{name}": file for name, file in mirror.files.items()}
    mirror.files = cuda | {"cuda/redist/": mirror.listing()}
    point(lab, f"{mirror.url}/cuda/redist")
    done = lab.run("fetch", "driver", "--from", "nvidia")
    assert "580.95.05" in done.stdout and "up to 13.3" in done.stderr
    mirror.files |= drivers
    assert "620.70.06" in lab.run("fetch", "driver", "--from", "nvidia").stdout
    lab.configure(f"[axis driver]\nsource = nvidia\nmirror = {mirror.url}/elsewhere")
    assert "status 404" in lab.refusal("fetch", "driver")


@pytest.mark.parametrize(
    ("label", "wanted"), [("12.9.1", "linux-aarch64"), ("13.0.0", "linux-sbsa")]
)
def test_jetson_has_its_own_archives_through_cuda_12(lab, mirror, label, wanted):
    component = mirror.component("cuda_nvdisasm", "12.9.88", stand_in("a"))
    for name in ("linux-aarch64", "linux-sbsa"):
        component[name] = component[PLATFORM] | {"relative_path": f"{name}/a.tar.xz"}
    mirror.publish(label, {"cuda_nvdisasm": component})
    lab.configure("platform = linux-aarch64")
    failure(lab, "nvdisasm")
    assert mirror.archives_asked() == [f"{wanted}/a.tar.xz"]
    lab.configure("platform = linux-arch64")
    assert "did you mean 'linux-aarch64'" in failure(lab, "nvdisasm")


@pytest.fixture
def real_manifests():
    paths = sorted(MANIFESTS.glob("redistrib_*.json"))
    if not paths:
        pytest.skip("set CUBISECT_TEST_MANIFESTS to a directory of NVIDIA's manifests")
    return {path.name: path.read_bytes() for path in paths}


def components_needed(compiler, manifest):
    split = "cuda_crt" in manifest
    headers = {"cuda_cudart", "cuda_cccl", "cuda_crt" if split else "cuda_nvcc"}
    return headers | {f"cuda_{compiler}"} | ({"libnvvm"} if split and compiler == "nvcc" else set())


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_every_real_manifest_resolves(lab, mirror, real_manifests, compiler):
    versions = set()
    for name, text in real_manifests.items():
        manifest = json.loads(text)
        mirror.files, mirror.requests = {name: text}, []
        (done,) = lab.json("fetch", compiler, status=2)[compiler]
        assert done["version"] == manifest[f"cuda_{compiler}"]["version"]
        assert "status 404" in done["error"]
        wanted = [path_of(manifest[each]) for each in components_needed(compiler, manifest)]
        assert mirror.archives_asked() == sorted(wanted), name
        versions.add(done["version"])
    mirror.files = real_manifests
    shutil.rmtree(lab.home / "cache/manifests")
    offered = [each["version"] for each in lab.json("fetch", compiler, status=2)[compiler]]
    assert offered == sorted(versions, key=lambda version: list(map(int, version.split("."))))


def test_the_real_manifests_have_drivers_575_and_580(lab, mirror, real_manifests):
    mirror.files = real_manifests
    tried = lab.json("fetch", "driver", "575..595", "--from", "nvidia", status=2)["driver"]
    assert {"575.57.08", "580.95.05"} <= {each["version"] for each in tried}
    assert all("status 404" in each["error"] for each in tried)
