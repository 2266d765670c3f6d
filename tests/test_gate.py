"""The gate for upgrades, and what can be said without a GPU."""

import pytest
from harness import KERNEL, answer, marked
from story import switch

NEWEST = "__CUDACC_VER_MINOR__ >= 6"


def test_the_gate_fails_every_time_and_only_on_its_version(lab):
    lab.axis([1, 2, 3])
    lab.script("[ $V != 2 ]", "a.sh")
    lab.script("true", "b.sh")
    for _ in range(2):
        assert [item["probe"] for item in lab.json("gate", 2, status=1)["fails"]] == ["a"]
    assert lab.json("gate", 3)["passes"] == 2
    lab.run("gate", 2, "b")


def test_the_gate_tries_the_version_anew(lab):
    lab.axis([1])
    broken = switch(lab, "broken")
    lab.script(f"[ ! -e {broken} ] || exit $(cat {broken})")
    lab.run("gate", 1)
    for code, status in [("125", 3), ("1", 1), ("125", 3)]:
        broken.write_text(code)
        lab.run("gate", 1, status=status)


@pytest.mark.parametrize(
    ("directives", "status"),
    [("# probe.requires: gpu", 3), ("# probe.timeout: soon", 2)],
    ids=["waiting", "malformed"],
)
def test_one_probe_without_an_answer_keeps_the_gate_shut(lab, directives, status):
    lab.axis([1])
    lab.script("true", "a.sh")
    lab.script("true", "b.sh", directives)
    assert lab.json("gate", 1, status=status)["safe"] is False


def test_a_version_that_is_not_there_does_not_pass(lab):
    lab.axis([1])
    lab.script("true")
    assert lab.run("gate", 7, status=None).returncode in (2, 3)


@pytest.mark.parametrize(
    "command", [["sweep"], ["bisect"], ["bisect", "--pack", "p"]], ids=" ".join
)
def test_a_failure_to_compile_needs_no_gpu(nvrtc, command):
    nvrtc.write("k.cu", f"#if {NEWEST}\n#error no\n#endif\n{KERNEL} {{}}")
    nvrtc.run(*command, "k", "--arch", "sm_90")
    assert answer(nvrtc.verdict("k")) == ("regressed", "12.4.127", "12.6.85", None)
    nvrtc.run("compare", "12.4", "12.6", status=1)


def test_a_kernel_that_only_compiled_is_not_safe(nvrtc):
    nvrtc.write("k.cu", marked("fake_wrong", NEWEST))
    nvrtc.run("sweep")
    assert nvrtc.verdict("k")["doubt"] == "waiting"
    nvrtc.run("compare", "12.4", "12.6", status=3)
    nvrtc.run("gate", "12.6", status=3)


def test_a_mended_failure_to_compile_says_what_was_not_run(nvrtc):
    nvrtc.write("k.cu", f"#if __CUDACC_VER_MINOR__ == 4\n#error no\n#endif\n{KERNEL} {{}}")
    nvrtc.run("sweep")
    verdict = nvrtc.verdict("k")
    assert answer(verdict) == ("fixed", "12.2.140", "12.4.127", "12.6.85")
    assert "compiled but not run" in verdict["summary"]
    nvrtc.run("gate", "12.6", status=3)


def test_the_verdict_says_what_a_probe_that_is_never_run_did(nvrtc):
    nvrtc.write("accepted.cu", "// probe.compiler: nvrtc\nint __device__ x;")
    nvrtc.write("refused.cu", "// probe.compiler: nvrtc\n// probe.must-not-compile:\n#error no")
    nvrtc.run("sweep")
    assert nvrtc.verdict("accepted")["summary"].startswith("compiles on all 3")
    assert nvrtc.verdict("refused")["summary"].startswith("is rejected on all 3")


def test_a_program_that_never_asks_for_the_driver_runs_without_one(nvcc):
    nvcc.write("p.cu", "int main() { return 0; }")
    assert nvcc.json("gate", "13.2")["passes"] == 1
    assert nvcc.verdict("p")["summary"].startswith("passes")


def test_words_of_failure_keep_the_gate_shut_until_another_version_shows_them_harmless(lab):
    lab.axis([1, 2])
    lab.script("echo error: no cache", "a.sh")
    lab.script("[ $V = 1 ] || echo error: bad pivot", "b.sh")
    assert len(lab.json("gate", 2, status=3)["unknown"]) == 2
    lab.run("sweep")
    gate = lab.json("gate", 2, status=1)
    assert (gate["passes"], len(gate["fails"])) == (1, 1)


def test_a_failure_to_link_needs_no_gpu(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "13.1.115", "13.2.51"))
    call = "#if __CUDACC_VER_MINOR__ >= 2\ngone();\n#endif"
    lab.write("p.cu", f"void gone();\nint main() {{\n{call}\nreturn cudaFree(0);\n}}")
    lab.run("sweep")
    assert "gone" in lab.json("compare", "13.1", "13.2", status=1)["breaks"][0]["reason"]
