"""Making a probe smaller with the real C-Vise."""

import shutil
import signal

import pytest
from harness import LONG, ROOT, answer, wait_until

pytestmark = pytest.mark.skipif(not shutil.which("cvise"), reason="needs cvise")
FILLER = """struct S{0} {{
  int a, b;
  __device__ int sum() const {{ return a + b * {0}; }}
}};
__device__ int f{0}(int x) {{
  S{0} s{{x, {0}}};
  for (int k = 0; k < x; k++)
    s.a += k;
  return s.sum();
}}
"""


@pytest.fixture
def buried(lab, toolkits):
    lab.home = lab.home.rename(lab.root / "my home")
    lab.env["CUBISECT_HOME"] = str(lab.home)
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    filler = [FILLER.format(number) for number in range(100)]
    filler.insert(50, (ROOT / "probes/nvrtc-virtual-default-dtor.cu").read_text())
    lab.write("big.cu", "".join(filler))
    return lab


def same_window(lab):
    lab.run("sweep", "big-reduced")
    return answer(lab.verdict("big-reduced")) == answer(lab.verdict("big"))


@pytest.mark.long
@pytest.mark.skipif(not LONG, reason="takes a minute or two; see tests/long.sh")
def test_to_the_end(buried):
    original = (buried.probes / "big.cu").read_bytes()
    done = buried.json("reduce", "big")
    assert done["finished"] and done["lines_before"] > 1000
    assert len((buried.probes / "big-reduced.cu").read_text().splitlines()) < 30
    assert same_window(buried) and (buried.probes / "big.cu").read_bytes() == original


def test_stopped_below_thirty_lines_it_keeps_the_best_so_far(buried):
    result = buried.probes / "big-reduced.cu"
    with buried.start("reduce", "big") as process:
        wait_until(lambda: result.exists() and result.read_text().count("\n") < 30, 300)
        process.send_signal(signal.SIGINT)
        assert "Stopped: from 10" in process.communicate()[0]
    assert same_window(buried)
    assert "already exists" in buried.refusal("reduce", "big")
    assert "already exists" in buried.refusal("reduce", "big", "--output", "probes/big.cu")


def test_what_cannot_be_reduced(nvrtc):
    nvrtc.axis([1, 2])
    nvrtc.script("[ $V = 1 ]")
    nvrtc.write("a.cu", "// probe.compiler: nvrtc\n#error\n")
    assert "is a script" in nvrtc.run("reduce", "s", status=2).stderr
    assert "a version that passes" in nvrtc.run("reduce", "a", status=2).stderr


def test_a_time_limit(buried):
    done = buried.json("reduce", "big", "--seconds", 1, "--output", "less.cu")
    assert not done["finished"] and "~Shape" in (buried.root / "less.cu").read_text()


def test_a_header_that_was_removed(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    include = "#include <cuda_surface_types.h>\n"
    lab.write("a.cu", "// probe.compiler: nvrtc\n" + include + FILLER.format(1))
    result = lab.probes / "a-reduced.cu"
    with lab.start("reduce", "a") as process:
        wait_until(lambda: result.exists() and "struct" not in result.read_text(), 120)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert "cuda_surface_types.h" in result.read_text()


def without_cvise(lab):
    lab.env["PATH"] = str(lab.root)


def test_headers_outside_the_probe_are_reduced_and_joined(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    without_cvise(lab)
    include = lab.root / "include"
    include.mkdir()
    for n in range(12):
        body = "".join(FILLER.format(f"{n}{k}") for k in range(1, 6))
        (include / f"h{n}.h").write_text(f"#pragma once\n{body}")
    bug = "template <int N> struct Bug { static_assert(__CUDACC_VER_MAJOR__ < N); };\n"
    with (include / "h7.h").open("a") as header:
        header.write(f"namespace deep {{\n{FILLER.format(9)}{bug}}}\n")
    includes = "".join(f"#include <h{n}.h>\n" for n in range(12))
    lab.write(
        "big.cu",
        f"// probe.compiler: nvrtc\n// probe.flags: -I../include\n{includes}"
        "__global__ void k() { deep::Bug<13> bug; }\n",
    )
    done = lab.json("reduce", "big")
    assert done["lines_before"] > 600 and done["lines_after"] < 10 and not done["finished"]
    shutil.rmtree(include)
    assert [each.name for each in (lab.probes / "big-reduced").iterdir()] == ["probe.cu"]
    lab.run("sweep", "big-reduced")
    assert answer(lab.verdict("big-reduced")) == ("regressed", "12.9.86", "13.0.48", None)
