"""Registers are read from the cubin, and agree with what ptxas says."""

import pytest
from harness import KERNEL

SOURCE = f"""
__device__ __noinline__ unsigned mix(const unsigned *in) {{
  unsigned a[24], sum = 0;
  for (int i = 0; i < 24; i++) a[i] = in[i * 7];
  for (int i = 0; i < 24; i++) sum += a[i] * a[23 - i] ^ sum * a[i / 2];
  return sum;
}}
{KERNEL} {{ out[0] = 0; }}
__global__ void heavy(unsigned *out, const unsigned *in) {{ out[1] = mix(in); }}
"""


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_the_cubin_gives_the_count_that_ptxas_prints(lab, toolkits, compiler):
    oldest, *_, newest = toolkits.versions(compiler)
    lab.use(*toolkits.get(compiler, oldest, newest))
    head = f"// probe.compiler: {compiler}\n// probe.stage: compile\n"
    head += "// probe.flags: -cubin\n" * (compiler == "nvcc")
    head += "// probe.variant: plain\n// probe.variant: debug -G\n"
    lab.write("read.cu", head + SOURCE)
    lab.write("said.cu", head + "// probe.limit: registers<=255\n" + SOURCE)
    cells = lab.cells()
    read, said = (
        [cell["metrics"]["registers"] for cell in cells if cell["probe"] == name]
        for name in ("read", "said")
    )
    assert read == said and len(read) == 4 and min(read) > 16
    assert "ptxas info" not in lab.run("show", "read").stdout


def test_what_is_not_a_cubin_has_no_count(nvrtc):
    nvrtc.write("k.cu", "// probe.flags: -arch=compute_80\n// probe.stage: compile\n" + SOURCE)
    (cell,) = nvrtc.cells("--at", "toolkit=12.4")
    assert cell["outcome"] == "pass" and "registers" not in cell["metrics"]
