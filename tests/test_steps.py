"""nvcc as cached steps. CUBISECT_NVCC_STEPS makes a sweep use them, so that it can be compared."""

import json
import os
import re
import shutil

import pytest
from conftest import HAS_CONDA, MEASURED
from harness import KERNEL, LONG, Lab, cuda_home, marked, outcome
from test_corpus import CORPUS, ROWS

VERSIONS = MEASURED["nvcc"].split()
NVCC_CORPUS = sorted({row["probe"] for row in ROWS if row["compiler"] == "nvcc"})
NVCC = "// probe.compiler: nvcc\n"
MAIN = "int main() { return 0; }\n"
PASSING = {
    "kernel": f"{NVCC}// probe.limit: registers<=99\n{KERNEL} {{ int unused; *out = *in * 3; }}\n",
    "program": "__global__ void k(int *p) { *p = 1; }\n" + MAIN,
}
# Each is named after the step that it fails in.
FAILING = {
    "preprocessor": "#error no\n",
    "cudafe++": "#ifndef __CUDA_ARCH__\nint broken = undeclared;\n#endif\n",
    "cicc": "// probe.flags: -cubin\n__global__ void k() { undeclared(); }\n",
    "ptxas": '// probe.flags: -cubin\n__global__ void k() { asm volatile("nonsense;"); }\n',
    "host-compiler": 'void f() { asm volatile("nonsense"); }\n',
    "nvlink": "// probe.flags: -rdc=true\n__device__ void gone();\n"
    "__global__ void k() { gone(); }\n" + MAIN,
    "linker": "int gone();\nint main() { return gone(); }\n",
}


def use(lab, toolkits, *versions):
    if not set(versions) <= set(toolkits.versions("nvcc")):
        pytest.skip("pip has no nvcc 12")
    lab.use(*toolkits.get("nvcc", *versions))


def entries(lab):
    """The cache's entries, by their file and the time that it was written."""
    found = {}
    for path in (lab.home / "cache/entries").glob("*/*"):
        text = path.read_text()
        found[path.name, path.stat().st_mtime_ns] = json.loads(text[text.index("{") :])
    return found


def steps_run(lab, before=()):
    found = entries(lab).items()
    return sorted(each["step"] for key, each in found if "step" in each and key not in before)


def compiles(lab, name):
    """The cached results of one probe's compiles."""
    whole = [each for each in entries(lab).values() if "trial" in each]
    return [each for each in whole if f"{name}.cu" in each["trial"]["command"]]


def without_pids(value):
    """nvcc puts its process id in the names of temporary files, so no two of its logs agree."""
    return json.loads(re.sub(r"tmpxft_[0-9a-f]{8}", "tmpxft", json.dumps(value)))


def described(lab, name):
    (entry,) = without_pids(compiles(lab, name))
    trial = entry["trial"]
    assert trial["metrics"].pop("compile-seconds") > 0
    facts = {key: trial.get(key) for key in ("outcome", "kind", "reason", "signature", "metrics")}
    log = [line for line in entry["output"].splitlines() if "Compile time" not in line]
    return facts | {"log": log, "inputs": entry["inputs"], "step": entry["failed_step"]}


def plain_twin(lab):
    """Makes the lab split every compile, and gives another lab that splits none."""
    twin = Lab(lab.root / "plain", lab.shared)
    twin.use(*lab.env["CUBISECT_TOOLKITS"].split(":"))
    twin.env |= {"CUBISECT_NVCC_STEPS": "never"}
    lab.env |= {"CUBISECT_NVCC_STEPS": "always"}
    twin.env["LD_LIBRARY_PATH"] = str(lab.fake_gpu())
    return twin


def swept(lab, *args):
    cells = without_pids(lab.cells(*args))
    return sorted((c["probe"], c["versions"]["toolkit"], outcome(c), c["reason"]) for c in cells)


@pytest.mark.long
@pytest.mark.parametrize("version", VERSIONS)
def test_steps_and_plain_nvcc_agree(lab, toolkits, version):
    """The quick form gives each version a kernel, and one of the other sources in turn."""
    use(lab, toolkits, version)
    plain = plain_twin(lab)
    others = ["program", *FAILING, "program"]
    in_turn = others[VERSIONS.index(version) % len(others)]
    names = [*PASSING, *FAILING] if LONG else ["kernel", in_turn]
    files = {name: name.replace("++", "") for name in names}
    for name in names:
        lab.write(f"{files[name]}.cu", (PASSING | FAILING)[name])
    assert swept(lab) == swept(plain, "--probes", lab.probes)
    for name in names:
        split = described(lab, files[name])
        assert split == described(plain, files[name])
        assert (split["outcome"], split["step"]) == (
            ("fail", name) if name in FAILING else ("pass", "")
        )
    assert compiles(lab, "kernel")[0]["artifact"] == compiles(plain, "kernel")[0]["artifact"]
    passed_in_steps = [key for key, _ in entries(lab) if key.endswith("-steps")]
    assert len(passed_in_steps) == len(set(names) & set(PASSING))
    assert steps_run(plain) == []


@pytest.mark.long
@pytest.mark.parametrize("probe", NVCC_CORPUS if LONG else ["ctad-closure"])
@pytest.mark.parametrize("version", VERSIONS if LONG else ["12.1.105"])
def test_the_corpus_agrees(lab, toolkits, version, probe):
    use(lab, toolkits, version)
    plain = plain_twin(lab)
    for each in (lab, plain):
        each.configure("[cubisect]\ncompile-memory-mib = 2048")
        each.env.pop("LD_LIBRARY_PATH")  # the fake driver cannot run programs
    args = (probe, *CORPUS, "--arch", "sm_90") if "sm120" not in probe else (probe, *CORPUS)
    for each in (lab, plain):
        each.run("sweep", *args, "--pack", each.root / "gpu.pack")
    query = "SELECT outcome, kind, reason, signature FROM trials"
    assert without_pids(lab.sql(query)) == without_pids(plain.sql(query))
    assert compiles(plain, probe) or plain.sql(query)
    assert len(compiles(lab, probe)) == len(compiles(plain, probe))
    if compiles(plain, probe):  # running out of memory is not cached
        assert described(lab, probe) == described(plain, probe)


def test_an_edited_header_reruns_what_read_it(nvcc):
    nvcc.env["CUBISECT_NVCC_STEPS"] = "always"
    header = nvcc.root / "include/value.h"
    header.parent.mkdir()
    nvcc.write(
        "a.cu",
        f"// probe.flags: -cubin -I{header.parent}\n#include <value.h>\n"
        "static_assert(VALUE < 3);\n__global__ void k(int *p) { *p = VALUE; }\n",
    )
    every_step = ["cicc", "preprocessor", "ptxas"]
    for text, result, rerun in [
        ("#define VALUE 1\n", "pass", every_step),
        ("#define VALUE 1 // the same code\n", "pass", ["preprocessor"]),
        ("#define VALUE 2\n", "pass", every_step),
        ("#define VALUE 3\n", "compile-error", ["preprocessor"]),
    ]:
        before = entries(nvcc)
        header.write_text(text)
        assert nvcc.outcomes() == [result]
        assert steps_run(nvcc, before) == rerun


def test_a_program_is_built_from_the_steps_of_another(nvcc):
    nvcc.env["CUBISECT_NVCC_STEPS"] = "always"
    nvcc.write("a.cu", PASSING["program"])
    for flags, rerun in [
        ("-O0", ["cicc", "cudafe++", "host-compiler", "preprocessor", "preprocessor", "ptxas"]),
        ("-O0 -lm", []),
        ("-O0 -Xptxas=-O0", ["host-compiler", "ptxas"]),  # the host's object holds the cubin
    ]:
        before = entries(nvcc)
        assert nvcc.outcomes("--flags", flags) == ["pass"]
        assert steps_run(nvcc, before) == rerun


def test_a_sweep_neither_runs_steps_nor_takes_their_result(nvcc):
    nvcc.write("a.cu", "// probe.flags: -cubin\n__global__ void k() {}\n")
    nvcc.env["CUBISECT_NVCC_STEPS"] = "always"
    assert nvcc.outcomes() == ["pass"]
    del nvcc.env["CUBISECT_NVCC_STEPS"]
    before = entries(nvcc)
    assert nvcc.outcomes() == ["pass"]
    assert len(compiles(nvcc, "a")) == 2
    assert steps_run(nvcc, before) == []


def test_a_damaged_step_is_run_again(nvcc):
    nvcc.env["CUBISECT_NVCC_STEPS"] = "always"
    nvcc.write("a.cu", "// probe.flags: -cubin\n__global__ void k() {}\n")
    assert nvcc.outcomes() == ["pass"]
    before = entries(nvcc)
    for path in (nvcc.home / "cache/objects").glob("*/*"):
        path.write_text("damaged")
    assert nvcc.outcomes() == ["pass"]
    assert steps_run(nvcc, before) == ["cicc", "preprocessor", "ptxas"]


def test_nvcc_words_a_crash_itself(lab, toolkits):
    toolkit = cuda_home(*toolkits.get("nvcc", "13.2.51"))
    copy = lab.root / "crashing"
    shutil.copytree(toolkit, copy, symlinks=True, copy_function=lambda a, b: os.symlink(a, b))
    for name in ("nvcc", "ptxas"):
        (copy / "bin" / name).unlink()
    shutil.copy(toolkit / "bin/nvcc", copy / "bin")
    (copy / "bin/ptxas").write_text(
        f'#!/bin/sh\ngrep -qs doomed -- "$@" && kill -SEGV $$\nexec {toolkit}/bin/ptxas "$@"\n'
    )
    (copy / "bin/ptxas").chmod(0o755)
    lab.use(copy)
    plain = plain_twin(lab)
    lab.write("a.cu", "// probe.flags: -cubin\n__global__ void doomed() {}\n")
    assert swept(lab) == swept(plain, "--probes", lab.probes)
    split = described(lab, "a")
    assert split == described(plain, "a")
    assert (split["kind"], split["step"]) == ("crash", "ptxas")


@pytest.mark.parametrize("flags", ["-t2", "-keep", "-v"])
def test_a_command_that_cannot_be_split(nvcc, flags):
    nvcc.env["CUBISECT_NVCC_STEPS"] = "always"
    nvcc.write("a.cu", f"// probe.flags: -cubin {flags}\n__global__ void k() {{}}\n")
    assert nvcc.outcomes() == ["pass"]
    assert steps_run(nvcc) == []


@pytest.mark.skipif(not HAS_CONDA, reason="pip has no nvcc 12")
def test_a_swap_of_ptxas_reruns_only_ptxas(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "12.4.99", "12.4.131"))
    lab.fake_gpu()
    lab.write("a.cu", NVCC + marked("fake_wrong", "__CUDACC_VER_BUILD__ == 131"))
    lab.env["CUBISECT_NVCC_STEPS"] = "always"
    assert lab.outcomes() == ["pass", "wrong-result"]
    of_the_sweep = {key for key, each in entries(lab).items() if "step" in each}
    del lab.env["CUBISECT_NVCC_STEPS"]
    explanation = lab.json("explain", "a")
    assert explanation["component"] == "front-end"
    tried = {each["name"]: each["result"] for each in explanation["experiments"]}
    assert (tried["good-ptxas"], tried["bad-ptxas"]) == ("fails", "passes")

    assert len(of_the_sweep) == 6 and of_the_sweep <= set(entries(lab)), "none was run again"

    # A step that ran under a mixed toolkit has read or sought files in its directory.
    donors = (lab.home / "cache/parts").glob("*/bin/donor")
    mixed = [str(each.parents[1]) for each in donors if os.listdir(each) == ["ptxas"]]
    assert len(mixed) == 2
    stored = entries(lab).values()
    for place in mixed:
        (whole,) = [
            e
            for e in stored
            if "trial" in e
            and f"{place}/bin/nvcc " in e["trial"]["command"]
            and " a.cu " in e["trial"]["command"]
        ]
        assert any(tool.endswith("/cicc") for tool in whole["trial"]["loaded"])
        ran = {each["step"] for each in stored if "step" in each and place in each["files"]}
        assert ran <= {"ptxas"}
