"""Naming the component. Kernels run on the fake driver, unless the test says otherwise."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import HAS_CONDA
from harness import KERNEL, ROOT, answer, marked
from service import Daemon
from test_corpus import CORPUS, use_real_gpu
from test_driver_axis import NEW, SYSTEM, add_set
from test_git_axis import Repo
from test_pack import NEWER, carry

needs_conda = pytest.mark.skipif(not HAS_CONDA, reason="pip has no nvcc 12")
REJECTED = f"#if {NEWER}\n#error rejected\n#endif\n"
BY_HEADERS = "#include <cub/version.cuh>\n#if CUB_VERSION >= 200300\n#error too new\n#endif\n"


@pytest.fixture
def two(lab, toolkits):
    """A lab with nvcc on both sides of 12.3."""
    lab.use(*toolkits.get("nvcc", "12.2.140", "12.4.131"))
    return lab


def explain(lab, *args, status=0):
    explanation = lab.json("explain", *args, status=status)
    tried = results(explanation)
    for claim in explanation["claims"]:
        assert claim["experiments"] and set(claim["experiments"]) <= set(tried), claim
    return explanation


def results(explanation):
    return {each["name"]: each["result"] for each in explanation["experiments"]}


@needs_conda
@pytest.mark.parametrize(
    ("probe", "sides", "component", "stage"),
    [
        ("ctad-closure", ("12.0.76", "12.1.105"), "front-end", "host-compiler"),
        ("thrust-nested-zip", ("12.2.140", "12.4.99"), "headers", "cicc"),
    ],
)
def test_real_compile_failures(lab, toolkits, probe, sides, component, stage):
    lab.use(*toolkits.get("nvcc", *sides))
    explanation = explain(lab, probe, *CORPUS)
    assert (explanation["component"], explanation["stage"]) == (component, stage)
    assert (explanation["good"]["version"], explanation["bad"]["version"]) == sides
    assert not explanation["undefined_behaviour"]
    follows = [c["text"] for c in explanation["claims"] if c["text"].startswith("It follows")]
    assert any({"front-end": "front end", "headers": "CCCL"}[component] in c for c in follows)


@pytest.mark.parametrize("compiler", [pytest.param("nvcc", marks=needs_conda), "nvrtc"])
def test_a_header_outside_cccl(lab, toolkits, compiler):
    lab.use(*toolkits.get(compiler, "12.9.86", "13.0.88"))
    head = f"// probe.compiler: {compiler}\n" + "// probe.flags: -ptx\n" * (compiler == "nvcc")
    lab.write("a.cu", head + "#include <cuda_runtime.h>\nstatic_assert(CUDART_VERSION < 13000);\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["headers"]) == ("headers", "toolkit")


def test_a_type_that_is_built_into_nvrtc(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    head = "// probe.compiler: nvrtc\n// probe.flags: --diag-error=1215,1444\n"
    lab.write("a.cu", head + "__device__ double4 wide;\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["suspects"]) == (
        "unknown",
        ["headers", "front-end"],
    )


@pytest.mark.parametrize("compiler", [pytest.param("nvcc", marks=needs_conda), "nvrtc"])
def test_the_front_end_under_the_other_sides_cccl(lab, toolkits, compiler):
    lab.use(*toolkits.get(compiler, "12.9.86", "13.0.88"))
    head = f"// probe.compiler: {compiler}\n" + "// probe.flags: -ptx\n" * (compiler == "nvcc")
    lab.write("a.cu", head + "#include <cuda/version>\nstatic_assert(__CUDACC_VER_MAJOR__ < 13);\n")
    explanation = explain(lab, "a")
    assert explanation["component"] == "front-end"
    tried = results(explanation)
    assert (tried["bad-headers"], tried["good-headers"]) == ("passes", "fails")
    assert tried.get("good-builtin-header", "fails") == "fails"


def test_two_parts_that_only_fail_together(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    both = "#if CUDART_VERSION >= 13000 && __CUDACC_VER_MAJOR__ >= 13\n#error both\n#endif\n"
    lab.write("a.cu", "// probe.compiler: nvrtc\n#include <cuda_runtime.h>\n" + both)
    explanation = explain(lab, "a")
    assert explanation["component"] == "unknown"
    assert explanation["suspects"] == ["headers", "front-end"]


def test_code_that_must_not_compile(nvrtc):
    head = "// probe.compiler: nvrtc\n// probe.must-not-compile: rejected\n"
    nvrtc.write("a.cu", f"{head}#if !({NEWER})\n#error rejected\n#endif\n")
    explanation = explain(nvrtc, "a")
    assert (explanation["component"], explanation["stage"]) == ("front-end", "nvrtc")
    assert "Wanted: it gets the intended error" in nvrtc.run("report", "a").stdout


@needs_conda
def test_a_header_that_was_removed(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "12.9.86", "13.0.88"))
    lab.write("a.cu", "// probe.flags: -E\n#include <cuda_texture_types.h>\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["failure"]["kind"]) == ("headers", "missing")
    assert results(explanation)["bad-headers"] == "fails"
    assert "No such file" in lab.run("report", "a").stdout


def test_a_target_that_was_dropped(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    lab.write("a.cu", "// probe.compiler: nvrtc\n// probe.flags: -arch=sm_61\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["stage"]) == ("flags", "options")


def test_a_kernel_that_does_not_compile_needs_no_gpu(nvrtc):
    nvrtc.write("a.cu", f"{REJECTED}{KERNEL} {{}}")
    explanation = explain(nvrtc, "a")
    assert (explanation["component"], explanation["good"]["version"]) == ("front-end", "12.2.140")
    assert "Wanted: it compiles, as it does with" in nvrtc.run("report", "a").stdout


def test_a_link_error_is_not_the_front_end(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "13.0.88", "13.1.115"))
    lab.write("a/probe.c", "// probe.flags: f.c\nint f(void);\nint main() { return f(); }\n")
    lab.write("a/f.c", "#if __CUDACC_VER_MINOR__ == 0\nint f(void) { return 0; }\n#endif\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["stage"]) == ("unknown", "linker")
    assert explanation["suspects"] == ["front-end", "linker"]


def test_a_failure_that_is_only_printed(lab):
    lab.axis([1, 2])
    lab.script(
        '[ $V = 2 ] && [ "$1" = -fast ] && echo "3 mismatches"; exit 0',
        directives="# probe.flags: -fast",
    )
    explanation = explain(lab, "s")
    assert (explanation["failure"]["kind"], explanation["flags"]) == ("wrong-result", ["-fast"])
    assert "```text\n3 mismatches" in lab.run("report", "s").stdout


def test_output_that_only_changed_needs_a_symptom(lab):
    lab.axis([1, 2])
    lab.script('[ $V = 1 ] && echo "sum is 40" || echo "sum is 57"')
    for command in ("explain", "report", "reduce"):
        assert "give --symptom" in lab.run(command, "s", status=2).stderr
    assert "give --symptom" in lab.run("explain", "s", "--good=1", "--bad=2", status=2).stderr
    assert explain(lab, "s", "--symptom", "is 57")["bad"]["version"] == "2"


def test_ranges_and_repeated_versions_change_no_other_answer(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n" + REJECTED)
    assert explain(nvrtc, "a", "--at", "toolkit=12.2..12.4")["bad"]["version"] == "12.4.127"
    nvrtc.run("sweep")
    before = answer(nvrtc.verdict("a")), nvrtc.json("compare", "12.4", "12.6", status=None)
    wider = explain(nvrtc, "a", "--at", "toolkit=12.2", "--at", "toolkit=12.6")
    assert wider["bad"]["version"] == "12.6.85"
    assert answer(nvrtc.verdict("a")) == before[0]
    assert nvrtc.json("compare", "12.4", "12.6", status=None) == before[1]


def with_broken_tool(lab, toolkit, tool):
    """A copy of `toolkit`, in links, whose `tool` fails on code that names `doomed`."""
    copy = lab.root / "broken"
    shutil.copytree(toolkit, copy, symlinks=True, copy_function=lambda a, b: Path(b).symlink_to(a))
    for name in ("nvcc", tool):
        (copy / "bin" / name).unlink()
    shutil.copy(toolkit / "bin/nvcc", copy / "bin")
    (copy / "bin" / tool).write_text(
        '#!/bin/sh\nfor word; do\n  if grep -qs doomed "${word##*=}"; then\n'
        f'    echo "{tool} fatal : no room"; exit 1\n  fi\ndone\nexec {toolkit}/bin/{tool} "$@"\n'
    )
    (copy / "bin" / tool).chmod(0o755)
    return copy


def test_a_tool_after_ptxas_is_named_by_its_swap(lab, toolkits):
    good, bad = toolkits.get("nvcc", "13.0.88", "13.1.115")
    lab.use(good, with_broken_tool(lab, bad, "fatbinary"))
    lab.write("a.cu", "// probe.flags: -fatbin\n__global__ void doomed() {}\n")
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["stage"]) == ("fatbinary", "fatbinary")


@needs_conda
@pytest.mark.parametrize(
    ("probe", "compiler", "component", "unsound"),
    [
        ("max3-drops-negation", "nvrtc", "ptxas", False),
        ("add16x2-drops-immediate", "nvrtc", "ptxas", False),
        ("reduce-27-lanes", "nvrtc", "flags", False),
        ("shfl-mask-per-lane", "nvrtc", "ptxas", True),
        ("pdl-merge-sort", "nvcc", "headers", False),
    ],
)
def test_real_failures_on_a_real_gpu(lab, toolkits, probe, compiler, component, unsound):
    use_real_gpu(lab)
    lists = {compiler, "nvcc"}
    lab.use(*(path for each in lists for path in toolkits.get(each, *toolkits.versions(each))))
    explanation = explain(lab, probe, *CORPUS)
    assert (explanation["component"], explanation["undefined_behaviour"]) == (component, unsound)


def test_the_flag_that_it_needs_and_the_setting_that_avoids_it(nvrtc):
    guard = f"{NEWER} && defined(FAST) && __cplusplus > 201402"
    flags = "// probe.compiler: nvrtc\n// probe.flags: -DFAST -D OTHER=1\n"
    nvrtc.write("a.cu", f"{flags}#if {guard}\n#error rejected\n#endif\n")
    explanation = explain(nvrtc, "a")
    assert (explanation["flags"], explanation["workarounds"]) == (["-DFAST"], ["-std=c++14"])
    assert (explanation["component"], explanation["stage"]) == ("front-end", "nvrtc")
    assert results(explanation)["without -D OTHER=1"] == "fails"
    assert "The failure needs -DFAST. [" in nvrtc.run("explain", "a").stdout


def test_experiments_change_no_verdict(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n" + REJECTED)
    nvrtc.run("sweep")
    before = nvrtc.verdict("a")
    explain(nvrtc, "a")
    assert nvrtc.verdict("a") == before


def test_variants_and_a_fix(nvrtc):
    nvrtc.fake_gpu()
    variants = "// probe.variant: release\n// probe.variant: debug -G -DMORE\n"
    nvrtc.write("a.cu", variants + marked("fake_wrong", "defined(__CUDACC_DEBUG__)"))
    explanation = explain(nvrtc, "a")
    assert (explanation["question"], explanation["component"]) == ("variants", "flags")
    assert explanation["flags"] == ["-G"]
    nvrtc.write("b.cu", marked("fake_wrong", "__CUDACC_VER_MINOR__ < 4"))
    explanation = explain(nvrtc, "b")
    assert (explanation["question"], explanation["good"]["version"]) == ("fix", "12.4.127")


def test_without_an_assembler_to_swap_it_cannot_tell(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    explanation = explain(nvrtc, "a")
    assert explanation["component"] == "unknown" and "Cannot tell" in explanation["summary"]
    assert results(explanation)["good-ptx-bad-ptxas"] == "not-run"
    assert explanation["suspects"] == ["ptxas", "front-end"]


@needs_conda
def test_it_is_tried_again_once_the_tool_is_there(lab, toolkits):
    nvrtc = toolkits.get("nvrtc", "12.2.140", "12.4.127")
    lab.use(*nvrtc)
    lab.fake_gpu()
    lab.write("a.cu", marked("fake_wrong", NEWER))
    assert "explained a:default: Cannot tell" in lab.run("nightly").stderr
    assert "explained" not in lab.run("nightly").stderr
    lab.use(*nvrtc, *toolkits.get("nvcc", "12.2.140", "12.4.131"))
    assert "changed in the front end" in lab.run("nightly").stderr
    assert "changed in the front end" in lab.run("report", "a").stdout


def test_a_stored_explanation_reads_back_whole(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n" + REJECTED)
    explanation = explain(nvrtc, "a")
    assert explanation["claims"] and explanation["failure"]
    with Daemon(nvrtc, "--no-runs") as daemon:
        assert json.loads(daemon.get("/api/probes/a")[1])["explanations"] == [explanation]


def test_a_front_end_that_was_only_left_over_is_shown_but_not_reported(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n" + REJECTED)
    old = explain(nvrtc, "a") | {"summary": "Nothing else was found."}
    for member in ("suspects", "headers", "options", "tools"):
        del old[member]
    nvrtc.sql(f"UPDATE explanations SET body = '{json.dumps(old).replace(chr(39), '')}'")
    with Daemon(nvrtc, "--no-runs") as daemon:
        assert old["summary"] in daemon.get("/probes/a")[1]
    assert old["summary"] not in nvrtc.run("report", "a").stdout


def test_a_good_side_that_fails_under_debug_is_suspect(nvrtc):
    nvrtc.fake_gpu()
    nvrtc.write("a.cu", marked("fake_wrong", f"{NEWER} || defined(__CUDACC_DEBUG__)"))
    assert explain(nvrtc, "a")["undefined_behaviour"]


def test_a_second_driver(nvrtc):
    nvrtc.fake_gpu(SYSTEM, wrong=1)
    add_set(nvrtc, NEW)
    nvrtc.write("a.cu", KERNEL + " {}")
    explanation = explain(nvrtc, "a")
    assert (explanation["component"], explanation["drivers"]) == ("driver", [NEW])


@needs_conda
def test_by_pack(lab, toolkits):
    lab.use(
        *toolkits.get("nvrtc", "12.2.140", "12.4.127"),
        *toolkits.get("nvcc", "12.2.140", "12.4.131"),
    )
    lab.write("a.cu", marked("fake_wrong", NEWER))
    for _ in range(2):  # the sweep, then the experiments
        assert explain(lab, "a", "--pack", "work.pack", "--arch", "sm_90", status=3)["packed"]
        lab.run("import", carry(lab, name="Far GPU"))
    explanation = explain(lab, "a")
    assert (explanation["component"], explanation["held"]["gpu"]) == ("front-end", "Far GPU")
    assert results(explanation)["good-ptx-bad-ptxas"] == "passes"
    assert results(explanation)["bad-ptx-good-ptxas"] == "fails"  # with its .version lowered


@needs_conda
def test_from_the_headers_to_their_commit(two):
    repo = Repo(two.root / "cccl")
    commits = {}
    for number in (200200, 200201, 200300, 200301, 200302):
        header = {"cub/cub/version.cuh": f"#define CUB_VERSION {number}\n"}
        commits[number] = repo.commit(f"Version {number}", header)
        repo.git("tag", f"v2.{number // 100 % 10}.{number % 100}")
    two.configure(f"[axis cccl]\nsource = git\nurl = {repo.path}\ninclude = cub")
    two.write("a.cu", "// probe.flags: -ptx\n" + BY_HEADERS)
    two.run("sweep")
    before = two.verdict("a"), two.verdict("a", "--axis", "cccl")
    explanation = explain(two, "a")
    assert (two.verdict("a"), two.verdict("a", "--axis", "cccl")) == before
    assert explanation["component"] == "headers"
    assert explanation["commits"]["first_bad"] == commits[200300]
    assert "Version 200300" in two.run("explain", "a").stdout


def test_refusals(nvrtc):
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n")
    assert "no failure to look into" in nvrtc.run("explain", "a", status=2).stderr
    assert "both --good and --bad" in nvrtc.refusal("explain", "a", "--good", "12.2")
    wrong = explain(nvrtc, "a", "--good", "12.2", "--bad", "12.6", status=3)
    assert wrong["component"] == "unknown" and "passed all" in wrong["summary"]


def test_the_daemon_explains_a_new_regression(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    lab.write("a.cu", (ROOT / "probes/nvrtc-virtual-default-dtor.cu").read_text())
    lab.run("nightly")
    with Daemon(lab, "--no-runs") as daemon:
        assert "The behaviour changed in the front end." in daemon.get("/probes/a")[1]
        lab.run("retract", lab.sql("SELECT machine FROM trials")[0][0])
        assert "The behaviour changed" not in daemon.get("/probes/a")[1]


def test_a_flag_is_blamed_only_after_two_passes_without_it(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.88"))
    head = "// probe.compiler: nvrtc\n// probe.flags: -DNEEDED -DIDLE\n"
    lab.write("a.cu", head + "#if defined(NEEDED) && __CUDACC_VER_MAJOR__ > 12\n#error no\n#endif")
    lab.run("sweep")
    said = lab.run("explain", "a", status=None).stdout
    assert "without -DNEEDED: passes 2 of 2" in said and "The failure needs -DNEEDED" in said
    assert "without -DIDLE: fails 1 of 1" in said


def test_the_needed_flags_are_found_among_many(nvrtc):
    flags = " ".join(f"-DF{n}" for n in range(12))
    failing = "__CUDACC_VER_MINOR__ >= 4 && F3 && F10"
    head = f"// probe.compiler: nvrtc\n// probe.flags: {flags}\n"
    nvrtc.write("p.cu", f"{head}#if {failing}\n#error no\n#endif\n__global__ void k() {{}}\n")
    for jobs in (1, 2, 16):
        assert nvrtc.json("explain", "p", "-j", jobs)["flags"] == ["-DF3", "-DF10"]
