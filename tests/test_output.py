"""How what a probe prints is judged: words of failure, quoted source and signatures."""

import shlex

import pytest

CERTAIN = {
    "CUDA error 700": "cuda-error",
    "cuda error code: 719 after step 3": "cuda-error",
    "CUDA error at a.cu:12: 719": "cuda-error",
    "cudaMemcpy H2D: invalid argument": "cuda-error",
    "CUDA error: invalid argument": "cuda-error",
    "cudaMemcpy(to, from, n) failed: invalid argument": "cuda-error",
    "GPUassert: invalid configuration argument a.cu 12": "cuda-error",
    "sync gave cudaErrorIllegalAddress": "cuda-error",
    "expected cudaSuccess, got cudaErrorLaunchFailure": "cuda-error",
    "step 2: misaligned address": "cuda-error",
    "gemm: CUBLAS_STATUS_EXECUTION_FAILED": "cuda-error",
    "Result = FAIL": "wrong-result",
    "Test FAILED": "wrong-result",
    "\033[0;31m[  FAILED  ] \033[mScan.Large (3 ms)": "wrong-result",
    "a.cu:9: void k(): block: [0,0,0], thread: [1,0,0] Assertion `i < n` failed.": "wrong-result",
    "CUDA error 2": "error",
    "CUDA out of memory. Tried to allocate 2 GiB": "error",
    "CUDA error 35": "skip",
}
DOUBTFUL = [
    "scan FAILED",
    "Error at index 5",
    "expected 5, got 4",
    "got -nan",
    "cudaDeviceSynchronize returned 700",
    "[ OK ] step 1, CUDA error 700",
    "\033[31mFAILED\033[0m",
    "test 0 failed",
    "9 passed, 3 failed",
    "3/10 failed",
    "mismatch: 0 != 5",
    "index 0 mismatch",
    "the sum is wrong",
    "results do not match",
    "error: bad sum",
    "errors: 12",
    "num_errors=3",
    "error code 7",
    "max error = nan",
    "loss: inf",
    "allclose: False",
    "ValueError: shapes differ",
    "oversized block: invalid configuration argument",
    "got cudaErrorInvalidValue, as expected",
    "launch: invalid argument",
    "small PASSED, large FAILED",
]
HARMLESS = [
    "optional config: file not found, using defaults",
    "/usr/local/cuda/version.txt: file not found",
    "[ OK ] rejects invalid argument",
    "[ RUN      ] Api.fails_with cudaErrorInvalidValue",
    "3/9 Test #3: wrong-shape ......   Passed    0.01 sec",
    "evicts the cache when out of memory",
    "12 passed, 0 failed",
    "100% tests passed, 0 tests failed out of 9",
    "Passed: 4 Failed: 0 Skipped: 1",
    "no errors",
    "expected 5, got 5",
    "mismatches = 0 / 1024",
    "nan check: ok",
    "cudaGetDeviceProperties: name = H100, config file not found",
    "No mismatches found",
    "finished without any failures",
    "max error = 1e-7",
    "Max error: 0",
    "relative error: 0.25",
    "CUDA error: 1.5e-7",
    "errors: 0",
    "error code 0",
    "CUDA error: no error",
    "last error: cudaSuccess",
    "query gave cudaErrorNotReady",
    "CUBLAS_STATUS_SUCCESS",
    "========= ERROR SUMMARY: 0 errors",
    "running tests/fail.cu with --fail-fast",
    "a.c:3:9: warning: argument mismatch",
]


def latest(lab, probe):
    return lab.json("show", probe)["trials"][0]


def stored(lab):
    """The outcome or kind, and the signature, of the last trial of each probe."""
    query = """SELECT probe, outcome, kind, signature FROM trials JOIN cells ON cells.id = cell_id
               JOIN probe_rows ON probe_rows.id = row_id ORDER BY trials.id"""
    return {name: (kind or outcome, text) for name, outcome, kind, text in lab.sql(query)}


def judged(lab, lines, directives=""):
    lab.axis([1])
    for number, line in enumerate(lines):
        lab.script(f"echo {shlex.quote(line)}", f"p{number}.sh", directives)
    lab.run("sweep", status=None)
    trials = stored(lab)
    return {line: trials[f"p{number}"] for number, line in enumerate(lines)}


@pytest.mark.parametrize("directives", ["", "# probe.symptom: unseen"], ids=["plain", "symptom"])
def test_words_beyond_doubt_count_at_once(lab, directives):
    assert {line: how for line, (how, _) in judged(lab, CERTAIN, directives).items()} == CERTAIN
    assert not latest(lab, "p0")["symptom"]


def test_doubtful_words_are_noted(lab):
    trials = judged(lab, DOUBTFUL)
    assert [line for line, (how, noted) in trials.items() if how != "pass" or not noted] == []


@pytest.mark.parametrize("directives", ["", "# probe.requires: gpu"], ids=["cpu", "gpu"])
def test_everyday_phrases_and_denials_never_count(lab, directives):
    lab.fake_gpu()
    trials = judged(lab, HARMLESS, directives)
    assert {line: trial for line, trial in trials.items() if trial != ("pass", "")} == {}


def test_a_count_of_zero_differs_from_any_other(lab):
    lines = [
        "0 failed, 2 errors in 3 ms",
        "3 failed, 2 errors in 9 ms",
        "4 failed, 2 errors in 1.5 s",
    ]
    none, three, four = judged(lab, lines).values()
    assert none != three == four


def test_a_late_line_is_found_among_many(lab):
    lab.axis([1])
    lab.script("seq 200000 | sed 's/.*/step &: error: 0.&/'; echo 'CUDA error 716'")
    lab.run("sweep")
    assert latest(lab, "s")["signature"] == "cuda-error 716"


def test_an_everyday_phrase_does_not_explain_a_failure(lab):
    lab.axis([1])
    lab.script("echo 'evicts when out of memory; notes: file not found'; exit 1")
    assert lab.outcomes() == ["exit"]


def test_temporary_names_are_no_part_of_a_signature(lab):
    lab.axis([1, 2, 3])
    names = "$(mktemp) $(mktemp -t run.XXXXXX) $(cat /proc/sys/kernel/random/uuid) $PWD"
    lab.script(f'echo "error: {names} $(echo $V | md5sum)"; exit 1')
    lab.run("sweep")
    assert len(lab.sql("SELECT DISTINCT signature FROM trials")) == 1


CHECK = 'def check(x):\n    assert x.size == 1, "wrong values"\n'
PYTEST = "/usr/bin/python3 -m pytest -q -p no:cacheprovider"
QUOTING = {
    "traceback": "python3 -c 'import helper; helper.check(None)'",
    "warning": "python3 warns.py; exit 1",
    "xtrace": "set -ex\ntest 1 = 1 -o 'wrong values'\n: 'one\nwrong values'\nfalse",
    "killed": "sh -c 'kill -SEGV $$; echo wrong values'\nexit 1",
    "gcc": "gcc -c bad.c",
    "pytest": f"{PYTEST} test_it.py -k unrelated",
    "pytest-short": f"{PYTEST} --tb=short test_it.py -k unrelated",
}
SAYING = {
    "assertion": "python3 -c 'import helper; helper.check(helper.Two)'",
    "echo": "set -x\necho wrong values",
    "here-document": "cat <<END\n    wrong values\nEND",
    "table": "echo '   12 | wrong values'",
    "diff": "echo '+ wrong values'",
    "pytest-real": f"{PYTEST} test_it.py -k real",
}


def test_a_symptom_matches_what_is_said_and_not_what_is_quoted(lab):
    lab.axis([1])
    for name, body in (QUOTING | SAYING).items():
        lab.script(body, f"{name}/probe.sh", "# probe.symptom: wrong values")
        lab.write(f"{name}/helper.py", CHECK + "class Two:\n    size = 2\n")
        lab.write(f"{name}/warns.py", 'import warnings\nwarnings.warn("old") and "wrong values"\n')
        lab.write(f"{name}/bad.c", 'int f(void) {\n  return g("wrong values", undeclared);\n}\n')
        tests = "def test_unrelated():\n    check(None)\ndef test_real():\n    check(Two)\n"
        lab.write(f"{name}/test_it.py", "from helper import *\n" + tests)
    lab.run("sweep")
    for name in QUOTING | SAYING:
        trial = latest(lab, name)
        assert "wrong values" in trial["log"], name
        assert (trial["outcome"], trial["symptom"]) == ("fail", name in SAYING), trial["log"]


def test_quoted_words_of_failure_do_not_fail_a_pass(lab):
    lab.axis([1])
    lab.script("set -x\necho fine | grep -v 'CUDA error 700' | grep -v FAILED")
    lab.run("sweep")
    assert stored(lab) == {"s": ("pass", "")}
