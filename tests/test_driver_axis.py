"""The driver axis, on copies of the fake driver. Nothing here shows that a real set works."""

import shutil

import pytest
from harness import BUILD, KERNEL, answer, marked, outcome
from mirror import Mirror, archive

FAKE = BUILD / "tests/libfake-driver.so"
JIT = "libnvidia-ptxjitcompiler.so"
USES = "// probe.uses: toolkit driver\n"
NEWER = "__CUDACC_VER_MINOR__ >= 4"
OLD, SYSTEM, NEW, NEWEST = "998.1.0", "999.1.0", "999.2.0", "1000.1.0"


def add_set(lab, version, links=True, **settings):
    """Makes a compatibility set below a prefix in CUBISECT_TOOLKITS, and gives its directory."""
    place = lab.root / f"cuda-{version}" / "compat"
    place.mkdir(parents=True)
    shutil.copy(FAKE, place / f"libcuda.so.{version}")
    (place / f"{JIT}.{version}").touch()
    for link in ("libcuda.so", "libcuda.so.1", f"{JIT}.1") if links else ():
        (place / link).symlink_to(f"{link.removesuffix('.1')}.{version}")
    for name, value in settings.items():
        (place / name).write_text(str(value))
    lab.env["CUBISECT_TOOLKITS"] += f":{place.parent}"
    return place


def jit_probe(lab):
    lab.run("new", "a.ptx")
    path = lab.probes / "a.ptx"
    path.write_text("// probe.compiler: jit\n" + path.read_text())


def by_driver(cells):
    return {cell["versions"].get("driver"): outcome(cell) for cell in cells}


@pytest.mark.parametrize("code", [803, 804])
def test_two_drivers_run_and_an_unusable_third_is_skipped(lab, code):
    lab.fake_gpu(SYSTEM)
    add_set(lab, OLD, init=code)
    add_set(lab, NEW, wrong=1)
    jit_probe(lab)
    cells = lab.cells()
    assert by_driver(cells) == {OLD: "skip", SYSTEM: "pass", NEW: "wrong-result"}
    (skipped,) = (cell for cell in cells if cell["outcome"] == "skip")
    assert f"CUDA error {code}" in skipped["reason"] and skipped["gpu"] == "Fake GPU"
    verdict = lab.verdict("a", "--axis", "driver")
    assert answer(verdict) == ("regressed", SYSTEM, NEW, None)
    assert verdict["skipped"] == [OLD]
    assert f"CUDA error {code}" in lab.run("sweep").stderr
    assert f"CUDA error {code}" in lab.run("first-bad", "a").stdout
    assert f"CUDA error {code}" in lab.run("doctor", status=None).stdout


def test_one_compile_serves_every_driver(nvrtc):
    nvrtc.fake_gpu(SYSTEM)
    nvrtc.write("a.cu", USES + KERNEL + " {}")
    nvrtc.run("sweep")
    add_set(nvrtc, NEW)
    add_set(nvrtc, NEWEST)
    swept = nvrtc.json("sweep")
    assert list(map(outcome, swept["cells"])) == ["pass"] * 5
    assert (swept["compiles"], swept["cached"]) == (0, 3)


def test_a_compile_failure_says_nothing_about_a_driver(nvrtc):
    nvrtc.fake_gpu(SYSTEM)
    add_set(nvrtc, NEW)
    nvrtc.write("a.cu", f"{USES}#if {NEWER}\n#error\n#endif\n{KERNEL} {{}}")
    assert nvrtc.outcomes() == ["pass", "compile-error", "compile-error", "skip"]
    nvrtc.run("bisect", "a", "--axis", "driver", status=3)
    assert nvrtc.verdict("a", "--axis", "driver")["windows"] == []
    assert nvrtc.verdict("a", "--axis", "toolkit")["first_bad"] == "12.4.127"


def test_other_drivers_leave_the_toolkits_verdict_alone(nvrtc):
    nvrtc.fake_gpu(SYSTEM)
    place = add_set(nvrtc, NEW, wrong=1)
    nvrtc.write("a.cu", KERNEL + " {}")
    assert by_driver(nvrtc.cells("--at", "toolkit=..12.4")) == {SYSTEM: "pass"}
    assert not (place / "contexts").exists()
    before = nvrtc.verdict("a")
    assert by_driver(nvrtc.cells("--at", "driver=999.2")) == {NEW: "wrong-result"}
    assert nvrtc.verdict("a") == before
    assert nvrtc.verdict("a", "--at", "driver=999.2")["status"] == "bad"
    (nvrtc.root / f"driver-{SYSTEM}/wrong").write_text("1")
    nvrtc.run("sweep", "--check", "--at", "toolkit=12.6", status=1)


def test_a_toolkit_is_bisected_under_a_set(nvrtc):
    nvrtc.fake_gpu(SYSTEM)
    add_set(nvrtc, NEW)
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    (verdict,) = nvrtc.json("bisect", "a", "--at", f"driver={NEW}")["verdicts"]
    assert (verdict["first_bad"], verdict["held"]["driver"]) == ("12.4.127", NEW)


def test_bisect_runs_along_the_system_and_the_sets(nvrtc):
    nvrtc.fake_gpu(SYSTEM)
    add_set(nvrtc, OLD, init=803)
    add_set(nvrtc, NEW, wrong=1)
    add_set(nvrtc, NEWEST)
    nvrtc.write("a.cu", KERNEL + " {}")
    (verdict,) = nvrtc.json("bisect", "a", "--axis", "driver")["verdicts"]
    assert answer(verdict) == ("fixed", SYSTEM, NEW, NEWEST)
    assert (verdict["skipped"], verdict["held"]["toolkit"]) == ([OLD], "12.6.85")


def test_a_script_gets_the_whole_set_first_and_missing_links_are_made_elsewhere(lab):
    lab.fake_gpu(SYSTEM)
    place = add_set(lab, NEW, links=False)
    lab.write(
        "s.sh",
        f"""\
        # probe.uses: driver
        readlink -e "${{LD_LIBRARY_PATH%%:*}}/{JIT}.1" | grep "$CUBISECT_DRIVER_VERSION$"
        """,
    )
    assert by_driver(lab.cells("--at", f"driver={NEW}")) == {NEW: "pass"}
    assert len(list(place.iterdir())) == 2


def test_another_driver_than_the_one_asked_for_is_an_error(lab):
    lab.fake_gpu(SYSTEM)
    place = add_set(lab, NEW)
    lab.write("s.sh", f"# probe.uses: driver\nrm {place}/libcuda.so.1")
    _, cell = lab.cells()
    assert (cell["outcome"], cell["versions"]["driver"]) == ("error", SYSTEM)
    assert f"driver {NEW} was asked for" in cell["reason"]
    assert lab.verdict("s")["tested"] == [SYSTEM]


def test_a_skipped_set_does_not_hide_that_version_as_a_nodes_own(lab):
    jit_probe(lab)
    lab.fake_gpu(OLD)
    lab.run("sweep")
    lab.fake_gpu(SYSTEM)
    add_set(lab, OLD, init=803)
    lab.run("sweep")
    assert lab.verdict("a")["tested"] == [OLD, SYSTEM]


def test_sets_are_listed_and_one_without_its_compiler_is_left_out(lab):
    lab.fake_gpu(SYSTEM)
    add_set(lab, SYSTEM)
    add_set(lab, NEW)
    (add_set(lab, NEWEST) / f"{JIT}.{NEWEST}").unlink()
    listed = [(d["version"], d["origin"], d["used"]) for d in lab.json("list")["driver"]]
    assert listed == [(SYSTEM, "system", True), (SYSTEM, "found", False), (NEW, "found", True)]
    (problem,) = lab.run("list").stderr.splitlines()
    assert "broken" in problem and JIT in problem
    jit_probe(lab)
    assert by_driver(lab.cells("--at", "driver=all")) == {SYSTEM: "pass", NEW: "pass"}
    assert f"{SYSTEM} {NEW}" in lab.refusal("sweep", "--at", "driver=1000")


def test_without_a_gpu_sets_wait_and_a_pack_refuses_them(lab):
    add_set(lab, NEW)
    jit_probe(lab)
    assert by_driver(lab.cells()) == {None: "waiting", NEW: "waiting"}
    pack = ("--pack", "work.pack", "--arch", "sm_90")
    for command in (["sweep"], ["sweep", "--at", f"driver={NEW}"], ["bisect", "a"]):
        assert "a pack carries no driver" in lab.refusal(*command, *pack)
    assert lab.json("sweep", "--at", "driver=system", *pack)["packed"] == 1


def test_bisect_fetches_the_sets_that_it_needs(lab):
    lab.fake_gpu(SYSTEM)
    lab.env = {name: value for name, value in lab.env.items() if "_proxy" not in name.lower()}
    lab.write("s.sh", f"# probe.uses: driver\ntest $CUBISECT_DRIVER_VERSION != {NEWEST}")
    assert "--from conda" in lab.refusal("fetch", "driver", "--from", "pip")
    with Mirror() as mirror:
        lab.configure(f"[axis toolkit]\nmirror = {mirror.url}\n[axis driver]\nsource = nvidia")
        for label, version in (("13.1.0", NEW), ("13.2.0", NEWEST)):
            files = {f"compat/libcuda.so.{version}": FAKE, f"compat/{JIT}.{version}": b"jit"}
            mirror.release(label, version, cuda_compat=archive(files))
        (verdict,) = lab.json("bisect", "s")["verdicts"]
        assert answer(verdict) == ("regressed", NEW, NEWEST, None)
        files = {"compat/libcuda.so.1001.1.0": FAKE}
        mirror.release("13.3.0", "1001.1.0", cuda_compat=archive(files))
        assert JIT in lab.refusal("fetch", "driver", "1001")
    assert [driver["version"] for driver in lab.json("list")["driver"]] == [SYSTEM, NEW, NEWEST]
