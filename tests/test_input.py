"""Files as people save them, versions as they type them, and bytes that nobody should trust."""

import io
import os
import random
import re
import resource
import struct
import subprocess
import zipfile

import pytest
from harness import LONG
from test_git_axis import Repo, use
from test_pack import NEWER

HABITS = [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: re.sub(rb"(probe\.\w+:|\w =) ", rb"\1\t", text),
    lambda text: re.sub(rb"probe\.\w+:|(?m:^\w+ =)|\[axis", lambda key: key[0].upper(), text),
    lambda text: re.sub(rb"(?m)^(.+?)(\r?)$", rb"\1  \2", text),
    lambda text: text.replace(b"REMARK", "naïve 日本語".encode()),
    lambda text: text.replace(b"REMARK", b"caf\xe9 \xf0"),
    lambda text: text.rstrip(),
]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(40 if LONG else 3))
def test_ordinary_files(lab, toolkits, seed):
    rng = random.Random(seed)
    odd = lab.root / rng.choice(["it's here", 'a "b" c', "naïve $x"])

    def save(path, text):
        data = text.encode()
        for habit in (each for each in HABITS if not seed or rng.random() < 0.5):
            data = habit(data)
        real = odd / f"real {path.name}" if rng.random() < 0.5 else path
        real.write_bytes(data)
        if real != path:
            path.symlink_to(real)

    for version in (1, 2):
        (odd / "builds" / str(version)).mkdir(parents=True)
    lab.use(*toolkits.get("nvrtc", "12.2.140", "12.4.127"))
    lab.probes = odd / "probes"
    lab.probes.mkdir()
    settings = f"[cubisect]\nprobes = {lab.probes}\n[axis lib]\nsource = dir\npath = {odd}/builds\n"
    save(lab.home / "cubisect.ini", f"# REMARK\n{settings}")
    head = "probe.title: REMARK\n{0} probe.flags: {1}\n{0} probe.uses: {2}\n"
    check = '[ "$1" = "it\'s" ] || exit 126\n[ $CUBISECT_LIB_VERSION = 1 ]\n'
    save(lab.probes / "a b.sh", "#!/bin/sh\n# " + head.format("#", '"it\'s"', "lib") + check)
    check = 'import os, sys\nsys.exit(os.environ["CUBISECT_LIB_VERSION"] != sys.argv[1])\n'
    save(lab.probes / "é.py", "# " + head.format("#", "'1'", "lib") + check)
    check = f'// probe.compiler: nvrtc\nstatic_assert(sizeof(S) == 4 && !({NEWER}), "");\n'
    save(lab.probes / "c'd.cu", "// " + head.format("//", "'-DS=\"a b\"'", "toolkit") + check)
    assert lab.outcomes() == ["pass", "exit", "pass", "compile-error", "pass", "exit"]


def test_a_folder_whose_links_lead_back_to_it(lab):
    lab.axis([1])
    folder = lab.script("cat data", "a/probe.sh").parent
    (folder / "data").touch()
    for name in "xyz":
        (folder / name).symlink_to(".")
    assert lab.outcomes() == ["pass"]


def test_versions_as_people_type_them(nvrtc):
    nvrtc.write("a.cu", f"// probe.compiler: nvrtc\n#if {NEWER}\n#error\n#endif\n")
    nvrtc.run("sweep")
    for typed in ("v12.4", "V12.4.127", "V12.4.131", "cuda-12.4", "CUDA 12.4", "12.4.1", " 12.4 "):
        (cell,) = nvrtc.cells("--at", f"toolkit={typed}")
        assert cell["versions"]["toolkit"] == "12.4.127", typed
        (verdict,) = nvrtc.json("bisect", "a", "--good", "v12.2", "--bad", typed)["verdicts"]
        assert verdict["first_bad"] == "12.4.127"
        assert nvrtc.verdict("a", "--at", f"toolkit={typed}")["tested"] == ["12.4.127"], typed
        assert len(nvrtc.json("compare", "cuda-12.2", typed, status=1)["breaks"]) == 1
        assert nvrtc.json("show", "a", typed)["trials"]


def capped(lab, *args):
    """The refusal of a command that has ten seconds of CPU, and the most memory that it took."""
    limit = lambda: resource.setrlimit(resource.RLIMIT_CPU, (10, 10))  # noqa: E731
    with lab.start(*args, preexec_fn=limit, stdout=subprocess.DEVNULL) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 2 << 8, said
    return said, usage.ru_maxrss >> 10


def test_input_past_a_limit_is_refused_unread(lab):
    for name, command in [
        ("probes/a.cu", ["sweep"]),
        ("r", ["import", "r"]),
        ("home/cubisect.ini", ["list"]),
    ]:
        with (lab.root / name).open("wb") as file:
            file.truncate(1 << 36)
        said, mib = capped(lab, *command)
        assert "larger than the limit of" in said and mib < 400


def test_a_zip_that_understates_its_size(lab):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("top/zeros", bytes(1 << 26))
    builds = lab.axis([])
    builds.mkdir()
    lie = packed.getvalue().replace(struct.pack("<I", 1 << 26), struct.pack("<I", 10))
    (builds / "1.zip").write_bytes(lie)
    done = lab.run("fetch", "lib", "1", status=2)
    assert "larger than it says" in done.stdout + done.stderr
    assert list(lab.home.glob("store/lib/*")) == []


def test_a_git_tree_of_a_billion_entries(lab):
    repo = Repo(lab.root / "repo")
    entry = "100644 blob " + repo.git("hash-object", "-w", "--stdin", stdin="")
    for _ in range(9):
        entry = "040000 tree " + repo.git(
            "mktree", stdin="".join(f"{entry}\t{n}\n" for n in range(10))
        )
    repo.git(
        "update-ref", "refs/heads/main", repo.git("commit-tree", entry.split()[2], "-m", "Big")
    )
    use(lab, repo.path)
    done = lab.run("fetch", "lib", status=2)
    assert "over 200000 entries" in done.stdout + done.stderr
    assert [*lab.home.glob("store/lib/[!.]*"), *lab.home.glob("store/.staging/*")] == []
