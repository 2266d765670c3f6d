"""Several GPUs in one machine. They are the fake driver's, so this shows only who runs what."""

import xml.etree.ElementTree as ET

from harness import KERNEL, answer, marked, outcome
from test_pack import NEWER


def used(driver):
    return {int(line.split()[1]) for line in (driver / "contexts").read_text().splitlines()}


def test_like_gpus_share_the_work(nvrtc):
    driver = nvrtc.fake_gpu(count=4)
    nvrtc.write("a.cu", "// probe.trials: 4\n" + marked("fake_dawdle"))
    done = nvrtc.json("sweep")
    assert [outcome(cell) for cell in done["cells"]] == ["pass"] * 3 and done["runs"] == 12
    assert used(driver) == {0, 1, 2, 3}
    (driver / "contexts").unlink()
    nvrtc.env["CUDA_VISIBLE_DEVICES"] = "3,1"
    assert nvrtc.outcomes() == ["pass"] * 3 and used(driver) == {1, 3}
    assert "2 are visible" in nvrtc.run("doctor", status=None).stdout


def test_a_program_has_its_own_gpu_first_and_sees_the_others(lab):
    lab.fake_gpu(count=2)
    lab.axis([1, 2])
    meet = f"touch {lab.root}/$CUDA_VISIBLE_DEVICES; cd {lab.root}"
    wait = "until [ -e 0,1 ] && [ -e 1,0 ]; do sleep 0.01; done"
    lab.script(f"{meet}; {wait}", directives="# probe.requires: gpu\n# probe.timeout: 20")
    assert lab.outcomes() == ["pass"] * 2


def test_each_model_has_its_own_cells_and_verdict(nvrtc, hook):
    nvrtc.fake_gpu(count=3, name1="Other GPU")
    nvrtc.write("a.cu", marked("fake_wrong", NEWER))
    nvrtc.write("b.cu", "// probe.compiler: nvrtc\n// probe.flags: -arch=sm_80\n")
    cells = nvrtc.cells("--junit", "report.xml")
    assert [cell["gpu"] for cell in cells] == ["Fake GPU"] * 3 + [None] * 3 + ["Other GPU"] * 3
    cases = ET.parse(nvrtc.root / "report.xml").iter("testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 9
    for command in ("first-bad", "bisect"):
        verdicts = nvrtc.json(command, "a")["verdicts"]
        assert sorted(verdict["held"]["gpu"] for verdict in verdicts) == ["Fake GPU", "Other GPU"]
        assert {answer(each) for each in verdicts} == {("regressed", "12.2.140", "12.4.127", None)}
    assert len(nvrtc.json("bisect", "b")["verdicts"]) == 1
    for _ in range(2):
        nvrtc.run("nightly")
    assert sorted(body["gpu"] for _, body in hook.taken) == ["Fake GPU", "Other GPU"]


def test_a_failure_on_one_model_is_known_and_explained_there(lab):
    lab.fake_gpu(count=2, name1="Other GPU")
    lab.axis([1, 2])
    lab.script("[ $V$CUDA_VISIBLE_DEVICES != 21,0 ]", directives="# probe.requires: gpu")
    lab.run("sweep", "--check", status=1)
    for _ in range(2):
        lab.run("sweep", "--check")
    assert lab.json("explain", "s")["held"]["gpu"] == "Other GPU"


def test_a_broken_gpu_costs_no_cell(nvrtc):
    nvrtc.fake_gpu(count=2, context1=46)
    nvrtc.write("a.cu", marked("fake_dawdle"))
    assert nvrtc.outcomes() == ["pass"] * 3


def test_a_timed_kernel_is_alone_on_its_gpu(nvrtc):
    nvrtc.fake_gpu(count=2)
    nvrtc.write("a.cu", "// probe.trials: 4\n" + marked("fake_fault"))
    nvrtc.write("b.cu", f"// probe.limit: kernel-ms<=2\n{KERNEL} {{}}")
    assert nvrtc.outcomes() == ["cuda-error"] * 3 + ["pass"] * 3


def test_faults_on_a_gpu_that_takes_one_process(nvrtc):
    nvrtc.fake_gpu(exclusive=1)
    nvrtc.write("a.cu", "// probe.trials: 4\n" + marked("fake_fault", NEWER))
    assert nvrtc.outcomes() == ["pass", "cuda-error", "cuda-error"]
    assert nvrtc.sql("SELECT count(*) FROM trials WHERE outcome NOT IN ('pass', 'fail')") == [(0,)]


# The control launches a kernel, which the fake driver cannot do for the CUDA runtime.
ENDS_CONTROL = """\
#include <cerrno>
#include <cstdlib>
#include <cstring>
static int ended = strstr(program_invocation_name, "control") ? (exit(0), 1) : 0;
"""
PROGRAM = """\
// probe.requires: gpu
// probe.flags: -include ../ends_control.h
#include <cstdio>
#include <cstdlib>
#include <iostream>
int main() {{
  const bool shares = getenv("C" "UDA_DEVICE_MAX_CONNECTIONS");
  {body}
}}
"""


def test_programs_share_a_gpu_only_to_repeat_a_pass(nvcc, tmp_path):
    nvcc.fake_gpu()
    (tmp_path / "ends_control.h").write_text(ENDS_CONTROL)
    broken = tmp_path / "broken"
    bodies = {
        "passes": 'puts("ok");',
        "breaks": f'return fopen("{broken}", "r") != NULL;',
        "fails-if-shared": "return shares;",
        "differs-if-shared": 'puts(shares ? "no memory, so I skip it" : "ok");',
        "names-a-stream": "int myStream = 0; return myStream;",
    }
    for name, body in bodies.items():
        nvcc.write(f"{name}.cpp", PROGRAM.format(body=body))
    assert nvcc.outcomes() == ["pass"] * 5
    shared = "SELECT count(*) FROM trials WHERE NOT alone"
    assert nvcc.sql(shared) == [(0,)]
    broken.touch()
    cells = {cell["probe"]: outcome(cell) for cell in nvcc.cells()}
    assert cells == dict.fromkeys(bodies, "pass") | {"breaks": "exit"}
    assert nvcc.sql(shared) == [(1,)]
    command = nvcc.json("show", "passes")["trials"][0]["command"]
    assert "CONNECTIONS=1 ./cubisect-probe  # beside other programs" in command
