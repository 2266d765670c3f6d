"""Supervision of kernels, on the fake driver. Nothing here shows that a kernel works."""

import os
import signal
from pathlib import Path

import pytest
from harness import KERNEL, answer, marked, outcome, wait_until

NEWER = "__CUDACC_VER_MINOR__ >= 4"


def contexts(driver):
    return len((driver / "contexts").read_text().splitlines())


def test_without_a_gpu_cells_wait_and_have_no_trial(nvrtc):
    nvrtc.write("k.cu", KERNEL + " {}")
    assert nvrtc.outcomes() == ["waiting"] * 3
    assert nvrtc.trial_count() == 0
    assert nvrtc.verdict("k")["doubt"] == "waiting"


def test_compile_failures_beside_waiting_cells_need_no_gpu(nvrtc):
    nvrtc.write("k.cu", f"#if {NEWER}\n#error\n#endif\n{KERNEL} {{}}")
    assert nvrtc.outcomes() == ["waiting", "compile-error", "compile-error"]
    assert answer(nvrtc.verdict("k")) == ("regressed", "12.2.140", "12.4.127", None)
    nvrtc.fake_gpu()
    nvrtc.run("sweep")
    assert answer(nvrtc.verdict("k")) == ("regressed", "12.2.140", "12.4.127", None)


def test_kernels_share_a_context_with_fresh_buffers(nvrtc):
    driver = nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_scribble"))
    nvrtc.write("b.cu", marked("fake_wrong"))
    nvrtc.write("c.cu", KERNEL + " {}")
    cells = nvrtc.cells()
    assert list(map(outcome, cells)) == ["pass"] * 3 + ["wrong-result"] * 3 + ["pass"] * 3
    assert "got 5 (0x5), wanted 7" in cells[3]["reason"]
    assert (cells[0]["gpu"], cells[0]["versions"]["driver"]) == ("Fake GPU", "999.1.0")
    assert contexts(driver) == 1


@pytest.mark.parametrize(
    ("head", "marker", "wanted"),
    [
        ("", "fake_fault", "cuda-error"),
        ("", "fake_crash", "crash"),
        ("probe.timeout: 1.5", "fake_hang", "timeout"),
        ("", "fake_ecc", "error"),
        ("", "fake_new_ptx", "skip"),
        ("probe.limit: kernel-ms<=2", "fake_slow", "limit"),
        ("probe.symptom: lane \\d", "fake_print", "wrong-result"),
        ("probe.launch: block=2048", "none", "skip"),
        ("probe.requires: driver<600", "none", "skip"),
    ],
)
def test_trouble_costs_only_its_cell(nvrtc, head, marker, wanted):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", f"// {head}\n" + marked(marker))
    nvrtc.write("b.cu", KERNEL + " {}")
    assert nvrtc.outcomes("--at", "toolkit=12.2") == [wanted, "pass"]


@pytest.mark.parametrize(
    ("name", "text", "on_an_idle_gpu"),
    [
        ("a.cu", "// probe.timeout: 1.5\n" + marked("fake_hang"), "timeout"),
        ("a.cu", "// probe.limit: kernel-ms<=2\n" + marked("fake_slow"), "limit"),
        ("a.sh", "# probe.uses: driver\n# probe.timeout: 0.3\nwhile :; do :; done", "timeout"),
    ],
    ids=["kernel", "kernel-ms", "script"],
)
def test_being_slow_on_a_gpu_that_others_use_is_an_error(lab, toolkits, name, text, on_an_idle_gpu):
    lab.use(*toolkits.get("nvrtc", "12.2.140"))
    lab.write(name, text)
    lab.fake_gpu(busy=1)
    (cell,) = lab.cells()
    assert cell["outcome"] == "error" and "other work is using the GPU" in cell["reason"]
    lab.fake_gpu(busy=0)
    assert lab.outcomes() == [on_an_idle_gpu]


def test_a_gpu_that_others_use_excuses_nothing_else(nvrtc):
    nvrtc.fake_gpu(busy=1)
    nvrtc.write("a.cu", marked("fake_wrong"))
    nvrtc.write("b.cu", KERNEL + " {}")
    assert nvrtc.outcomes("--at", "toolkit=12.2") == ["wrong-result", "pass"]


def test_the_launch_shape_reaches_the_driver(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write(
        "a.cu", "// probe.launch: grid=2x3 block=10 shared=64\n" + marked("fake_tell_launch")
    )
    assert "got 60 (0x3c), wanted 64" in nvrtc.cells()[0]["reason"]


def test_a_new_boundary_is_confirmed_alone(nvrtc):
    driver = nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    nvrtc.run("sweep")
    assert answer(nvrtc.verdict("a")) == ("regressed", "12.2.140", "12.4.127", None)
    before = contexts(driver)
    assert before >= 3
    nvrtc.run("sweep")
    assert contexts(driver) == before + 1


def test_a_limit_shows_its_values(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", "// probe.limit: kernel-ms<=2\n" + marked("fake_slow", NEWER))
    assert "Measured kernel-ms: 1 on 12.2.140, 5 on 12.4.127" in nvrtc.run("bisect", "a").stdout
    assert [each["measured"]["mean"] for each in nvrtc.verdict("a")["versions"]] == [1, 5, 5]


def test_a_failure_seen_only_in_company_is_no_boundary(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_after_others", NEWER))
    nvrtc.run("sweep")
    assert nvrtc.verdict("a")["status"] == "inconclusive"


def test_the_hunt_is_at_the_newest_failures_stage(nvrtc):
    nvrtc.fake_gpu()
    rejected = "#if __CUDACC_VER_MINOR__ == 4\n#error\n#endif\n"
    nvrtc.write("a.cu", rejected + marked("fake_fault", NEWER))
    assert nvrtc.outcomes() == ["pass", "compile-error", "cuda-error"]
    verdict = nvrtc.verdict("a")
    assert (verdict["first_bad"], verdict["failed_differently"]) == ("12.6.85", ["12.4.127"])


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({"init": 100}, "waiting"),
        ({"init": 803}, "skip"),
        ({"init": 999}, "error"),
        ({"context": 46}, "error"),
        ({"context": 2}, "error"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_never_a_failure(nvrtc, settings, wanted):
    nvrtc.fake_gpu(**settings)
    nvrtc.write("a.cu", KERNEL + " {}")
    assert nvrtc.outcomes() == [wanted] * 3
    assert nvrtc.verdict("a")["status"] == "inconclusive"


def test_a_program_counts_only_where_a_trivial_one_runs(nvcc):
    nvcc.fake_gpu()  # which the real CUDA runtime cannot use
    nvcc.write("a.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }")
    (cell,) = nvcc.cells()
    assert cell["outcome"] == "skip" and "trivial program" in cell["reason"]


def test_trials_under_two_drivers_form_no_boundary(nvrtc):
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    nvrtc.fake_gpu("999.1.0")
    nvrtc.run("sweep", "--at", "toolkit=12.2")
    nvrtc.fake_gpu("999.2.0")
    nvrtc.run("sweep", "--at", "toolkit=12.4..")
    assert nvrtc.verdict("a")["doubt"] == "unlike-conditions"
    nvrtc.run("sweep")
    verdict = nvrtc.verdict("a")
    assert (verdict["first_bad"], verdict["held"]["driver"]) == ("12.4.127", "999.2.0")


def test_ptx_for_the_driver_varies_with_the_driver(lab):
    lab.run("new", "a.ptx")
    path = lab.probes / "a.ptx"
    path.write_text("// probe.compiler: jit\n" + path.read_text())
    assert lab.outcomes() == ["waiting"]
    for version in ("999.1.0", "999.2.0"):
        lab.fake_gpu(version)
        assert lab.cells()[0]["versions"] == {"driver": version}
    assert lab.verdict("a")["tested"] == ["999.1.0", "999.2.0"]


def test_an_edge_between_unlisted_versions_is_never_called_exact(lab):
    lab.write("s.sh", f"# probe.uses: driver\ntest ! -e {lab.root}/upgraded")
    for version in ("999.1.0", "999.1.0", "999.2.0"):
        lab.fake_gpu(version)
        if version == "999.2.0":
            (lab.root / "upgraded").touch()
        lab.run("sweep")
    assert lab.verdict("s")["summary"].endswith("first bad 999.2.0 (others may lie between)")


def test_a_worker_killed_from_outside_is_replaced(lab):
    lab.axis([1, 2])
    lab.script(f"if mkdir {lab.root}/once; then sleep 600; fi")
    with lab.start("sweep", "-j1") as sweep:
        wait_until((lab.root / "once").exists)
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                words = Path("/proc", pid, "cmdline").read_bytes().split(b"\0")
            except OSError:  # the process has ended meanwhile
                continue
            if words[1:2] == [b"batch"] and os.fsencode(lab.root) in words[2]:
                os.kill(int(pid), signal.SIGKILL)
        assert sweep.wait() == 0
    assert lab.sql("SELECT outcome FROM trials") == [("pass",)] * 2


def test_a_control_that_was_only_compiled_is_not_the_one_that_is_run(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n#error\n")
    nvrtc.write("b.cu", marked("fake_fault"))
    assert nvrtc.outcomes("-j1") == ["compile-error"] * 3 + ["cuda-error"] * 3
