"""The corpus on real toolkits, against the outcomes in expected.tsv."""

import csv
import os
import re
import shutil

import pytest
from conftest import HAS_CONDA, MEASURED
from harness import KERNEL, LONG, ROOT, answer, outcome

with open(ROOT / "tests/expected.tsv") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))
CORPUS = ["--probes", ROOT / "probes"]
KINDS = {
    "string-ref-runaway": "out-of-memory",
    "dsmem-pointer-merge-segv": "crash",
    "memcpy-async-sm120-registers": "limit",
    "ctad-closure": "compile-error",
    "max3-drops-negation": "wrong-result",
    "shfl-mask-per-lane": "cuda-error",
}


def numbers(version):
    return [int(part) for part in version.split(".")]


def expected(row, version):
    for name in ("fail", "skip"):
        for low, high in re.findall(r"([\d.]+?)\.\.([\d.]+)", row[name]):
            if numbers(low) <= numbers(version) <= numbers(high):
                return name
    return "pass"


def expected_answer(row, versions):
    """The status, and the edges of the row's last range of failing versions."""
    tested = [version for version in versions if expected(row, version) != "skip"]
    bad = [i for i, version in enumerate(tested) if expected(row, version) == "fail"]
    if not bad:
        return ("good", None, None, None)
    first = max(i for i in bad if i - 1 not in bad)
    edge = (tested[first - 1], tested[first]) if first else (None, None)
    if bad[-1] + 1 < len(tested):
        return ("fixed", *edge, tested[bad[-1] + 1])
    return ("regressed" if first else "bad", *edge, None)


def rejects_our_gcc(version):
    """From NVIDIA's table of host compilers, and the oldest g++ that is installed."""
    newest = {(12, 3): 12, (12, 6): 13, (12, 9): 14, (13, 3): 15}
    limit = next(gcc for last, gcc in newest.items() if tuple(numbers(version)[:2]) <= last)
    return not any(shutil.which(f"g++-{gcc}") for gcc in range(7, limit + 1))


def use_real_gpu(lab):
    del lab.env["CUDA_VISIBLE_DEVICES"]
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        lab.env["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]
    checks = lab.json("doctor", status=None)["checks"]
    if not any(check["topic"] == "GPU" and "(sm_90)" in check["text"] for check in checks):
        pytest.skip("needs a real sm_90 GPU")


def as_case(row):
    """Twelve runs of nvcc take half a minute, so those rows are among the long tests."""
    is_slow = (row["compiler"], row["gpu"]) == ("nvcc", "no")
    slow = [pytest.mark.long, pytest.mark.skipif(not LONG, reason="slow; see tests/long.sh")]
    return pytest.param(row, id=f"{row['probe']}:{row['variant']}", marks=slow * is_slow)


@pytest.mark.parametrize("row", map(as_case, ROWS))
def test_measured_outcomes(lab, toolkits, row):
    if row["gpu"] != "no":
        use_real_gpu(lab)
    versions = toolkits.versions(row["compiler"])
    lab.use(*toolkits.get(row["compiler"], *versions))
    if KINDS.get(row["probe"]) == "out-of-memory":
        lab.configure("[cubisect]\ncompile-memory-mib = 1024")  # it runs away just the same
    pick = f"{row['probe']}:{row['variant']}"
    cells = lab.cells(pick, *CORPUS, "--from", "conda" if HAS_CONDA else "pip")
    too_old = {v for v in versions if row["compiler"] == "nvcc" and rejects_our_gcc(v)}
    got = {cell["versions"]["toolkit"]: cell["outcome"] for cell in cells}
    assert got == {v: "skip" if v in too_old else expected(row, v) for v in versions}
    if row["probe"] in KINDS:
        assert {cell["kind"] for cell in cells} <= {None, KINDS[row["probe"]]}
    if too_old or len(versions) < 12:
        pytest.skip("only some versions agree: the rest need a conda client and g++ 12")
    verdict = lab.verdict(pick, *CORPUS)
    assert answer(verdict) == expected_answer(row, versions)
    assert len(verdict["windows"]) == row["fail"].count("..")


def test_every_probe_is_described_and_measured(lab):
    probes = lab.json("list", "probes", *CORPUS)["probes"]
    assert len(probes) >= 50
    assert all(probe["title"] and probe["link"].startswith("https://") for probe in probes)
    tabled = [probe for probe in probes if "toolkit" in probe["uses"]]
    rows = {(probe["name"], variant["name"]) for probe in tabled for variant in probe["variants"]}
    assert rows == {(row["probe"], row["variant"]) for row in ROWS}


def test_the_published_results_are_the_answer_key(lab):
    """Each row, version by version. One that passes everywhere is no bug."""
    lab.run("import", ROOT / "daemon/explain/data/known.jsonl")
    published = lab.json("known")
    bugs = {(bug["probe"], bug["variant"]): bug for bug in published["bugs"]}
    for row in ROWS:
        bug = bugs.pop((row["probe"], row["variant"]), None)
        if row["fail"] == "-":
            assert not bug
            continue
        assert bool(bug["gpu"] and bug["driver"]) == (row["gpu"] != "no")
        versions = MEASURED[row["compiler"]].split()
        assert answer(bug) == expected_answer(row, versions), row["probe"]
        assert bug["tested"] == [v for v in versions if expected(row, v) != "skip"]
        assert len(bug["windows"]) == row["fail"].count("..") and bug["date"]
        assert bug["guard"] or bug["status"] == "bad"
    assert bugs == {}
    # They are of the probes as those are now.
    for name, source in lab.sql("SELECT probe, source FROM probe_rows"):
        (path,) = [*ROOT.glob(f"probes/{name}.*"), *ROOT.glob(f"probes/{name}/probe.*")]
        assert source == path.read_text(), name


def test_every_nvrtc_has_its_headers(lab, toolkits):
    versions = toolkits.versions("nvrtc")
    lab.use(*toolkits.get("nvrtc", *versions))
    includes = "".join(
        f"#include <{h}>\n" for h in ("cuda_fp16.h", "cuda/std/limits", "cuda_bf16.h")
    )
    lab.write("h.cu", f"// probe.compiler: nvrtc\n{includes}__global__ void k(__half *) {{}}")
    lacking = 0 if HAS_CONDA else 3  # no wheel of 12.0 to 12.2 has cuda/std
    assert lab.outcomes() == ["skip"] * lacking + ["pass"] * (len(versions) - lacking)


def test_each_form_on_a_real_gpu(lab, toolkits):
    use_real_gpu(lab)
    lab.use(*toolkits.get("nvrtc", "13.0.88"), *toolkits.get("nvcc", "13.0.88"))
    for form in ("kernel", "program", "ptx"):
        lab.run("new", f"new-{form}", "--form", form)
    ptx = (lab.probes / "new-ptx.ptx").read_text()
    checked = f"#include <cubisect.h>\n{KERNEL} {{ CUBISECT_CHECK_EQ(out, in[5], 7u); }}"
    spin = "{ while (*(volatile const unsigned *)in == 0) {} }"
    unchecked = """#include <cstdio>
        __global__ void k(int *p) { *p = 1; }
        int main() { k<<<1, 1>>>(0); puts(cudaGetErrorString(cudaDeviceSynchronize())); }"""
    shape = "CUBISECT_CHECK_EQ(out, gridDim.x * blockDim.y, 6u); s[in[4000]] = 1;"
    wanted = {"new-kernel": "pass", "new-program": "pass", "new-ptx": "pass"}
    for name, text, result in [
        ("by-nvcc.cu", "// probe.compiler: nvcc\n" + checked, "wrong-result"),
        ("by-jit.cu", "// probe.compiler: jit\n" + checked, "wrong-result"),
        ("ptx-jit.ptx", "// probe.compiler: jit\n" + ptx, "pass"),
        ("ptx-wrong.ptx", ptx.replace("[%in]", "[%in+4]"), "wrong-result"),
        ("ptx-newer.ptx", "// probe.compiler: jit\n" + ptx.replace("7.0", "99.0"), "skip"),
        ("a-hang.cu", f"// probe.timeout: 2\n{KERNEL} {spin}", "timeout"),
        ("other-gpu.cu", "// probe.flags: -arch=sm_80\n" + checked, "skip"),
        (
            "slow.cu",
            f"// probe.limit: kernel-ms<=0.5\n{KERNEL} {{ __nanosleep(1000000); }}",
            "limit",
        ),
        ("quick.cu", f"// probe.limit: kernel-ms<=50\n{KERNEL} {{}}", "pass"),
        ("unchecked.cu", unchecked, "cuda-error"),
        ("shared-runtime.cu", "// probe.flags: -cudart shared\n" + unchecked, "cuda-error"),
        (
            "shape.cu",
            "// probe.launch: grid=2 block=8x3 shared=100000\n#include <cubisect.h>\n"
            f"extern __shared__ volatile int s[];\n{KERNEL} {{ {shape} }}",
            "pass",
        ),
    ]:
        wanted[lab.write(name, text).stem] = result
    cells = {cell["probe"]: cell for cell in lab.cells()}
    assert {name: outcome(cell) for name, cell in cells.items()} == wanted
    assert "got 5 (0x5), wanted 7" in cells["by-nvcc"]["reason"]
