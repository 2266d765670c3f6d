"""Watching, swapping and recording launches. NVRTC is real, and the driver is fake: these tests
show how its answers are handled, and nothing of a real kernel."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, answer, cuda_home
from test_isolate import run_report, sides

WINDOW = ("regressed", "12.9.86", "13.0.48", None)
# As CuPy does, it finds both libraries with dlopen and dlsym.
PROGRAM = """\
import ctypes as c, os, sys
nvrtc = c.CDLL(os.environ["CUDA_HOME"] + "/lib64/libnvrtc.so")
cuda = c.CDLL("libcuda.so.1")
def made(call, *args):
    handle = c.c_void_p()
    assert not call(c.byref(handle), *args)
    return handle
def upload(values, kind=c.c_uint):
    data = (kind * len(values))(*values)
    pointer = made(cuda.cuMemAlloc_v2, c.c_size_t(c.sizeof(data)))
    cuda.cuMemcpyHtoD_v2(pointer, data, c.c_size_t(c.sizeof(data)))
    return pointer
program = made(nvrtc.nvrtcCreateProgram, open("kernels.cu", "rb").read(), b"k.cu", 0, None, None)
options = [b"-arch=sm_90", b"--no-cache", b"-I" + os.path.abspath("include").encode()]
assert not nvrtc.nvrtcCompileProgram(program, 3, (c.c_char_p * 3)(*options))
cubin = c.create_string_buffer(1 << 20)
nvrtc.nvrtcGetCUBIN(program, cubin)
module = made(cuda.cuModuleLoadData, cubin)
bias = made(cuda.cuModuleGetGlobal_v2, c.byref(c.c_size_t()), module, b"bias")
cuda.cuMemcpyHtoD_v2(bias, c.byref(c.c_uint(5)), c.c_size_t(4))
for name in "abcde":
    for first in (int(sys.argv[1]), 0):
        values = list(range(first, first + 256))
        pointers = upload([0] * 256), upload([upload(values).value], c.c_void_p)
        kernel = made(cuda.cuModuleGetFunction, module, name.encode())
        parameters = (c.c_void_p * 2)(*map(c.addressof, pointers))
        cuda.cuLaunchKernel(kernel, 8, 1, 1, 32, 1, 1, 0, None, parameters, None)
        out = (c.c_uint * 256)()
        assert not cuda.cuMemcpyDtoH_v2(out, pointers[0], c.c_size_t(1024)), "a fault"
        assert TEST, "wrong values"
        if sys.argv[2:]:
            break
"""
EXACT = "list(out) == [value + 5 for value in values]"


@pytest.fixture
def gpu(lab, toolkits):
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48"))
    lab.fake_gpu(library="fake-launch-driver")
    return lab


def isolate(lab, marks, args=(1000,), test=EXACT, always=(), status=0, options=()):
    def declare(names):
        return "".join(f"__device__ int fake_{name};\n" for name in names)

    kernels = "".join(
        f'extern "C" __global__ void {name}(unsigned *out, unsigned **in) {{\n'
        f"  out[threadIdx.x] = in[0][threadIdx.x] + bias + __CUDACC_VER_MAJOR__;\n}}\n"
        for name in "abcde"
    )
    marked = f"#if __CUDACC_VER_MAJOR__ >= 13\n{declare(marks)}#endif\n{declare(always)}"
    lab.project(
        {
            "test.py": PROGRAM.replace("TEST", test),
            "kernels.cu": f'#include "marks.h"\n__constant__ unsigned bias;\n{kernels}',
            "include/marks.h": marked,
        }
    )
    lab.run("sweep", *options, "--", "python3", "test.py", *args)
    return lab.json("isolate", "proj", "--output", lab.probes, status=status)


@pytest.mark.parametrize("mark", ["wrong", "fault"])
def test_down_to_a_replay_that_is_reduced_and_reported(gpu, mark):
    found = isolate(gpu, [f"{mark}_d"])
    assert found["kernels"] == ["d"] and found["runs"] <= 12, found
    probe = Path(found["probe"])
    without = gpu.json("report", "proj")["markdown"]
    assert "--with-data" in without and "base64" not in without
    report = gpu.json("report", "proj", "--with-data")["markdown"]
    runs = [run_report(gpu, report, each).stdout for each in sides(gpu)]
    wrong = (
        "CUDA error 700\n" if mark == "fault" else "wrong result: got 48 (0x30), wanted 47 (0x2f)\n"
    )
    assert runs == ["the result is right\n", wrong]

    shutil.rmtree(gpu.cwd)
    gpu.cwd = gpu.root
    assert answer(gpu.verdict(probe.name)) == WINDOW
    gpu.env["PATH"] = str(gpu.root)  # C-Vise would take minutes, and has its own tests
    reduced = gpu.json("reduce", probe.name)
    path = Path(reduced["path"])
    assert sorted(each.name for each in path.iterdir()) == ["launch.bin", "probe.cu"]
    assert reduced["lines_after"] < 15 and "void a(" not in (path / "probe.cu").read_text()
    assert (path / "launch.bin").stat().st_size < (probe / "launch.bin").stat().st_size / 2
    gpu.run("sweep", path.name)
    assert answer(gpu.verdict(path.name)) == WINDOW

    (path / "launch.bin").write_bytes((path / "launch.bin").read_bytes()[:-3])
    assert "not a whole recording" in gpu.run("sweep", path.name, status=2).stderr


def test_a_second_culprit_that_the_first_failure_hides(gpu):
    assert sorted(isolate(gpu, ["wrong_b", "fault_e"])["kernels"]) == ["b", "e"]


def test_the_kernel_that_is_slower(gpu):
    prints_time = f'name != "d" or not print("took", 100 if {EXACT} else 150)'
    options = "--metric", r"took (\d+)"
    found = isolate(gpu, ["wrong_d"], (0, "once"), prints_time, options=options)
    assert found["kernels"] == ["d"] and not found["probe"], found


def test_rounding_is_no_miscompile(gpu):
    found = isolate(gpu, ["round_c"], args=(0x3F812345, "once"))
    assert not found["probe"] and "only by rounding" in found["stopped"]


def test_a_test_that_allows_for_rounding_has_no_culprit(gpu):
    with pytest.raises(AssertionError, match="there is no failure to look into"):
        isolate(gpu, ["round_c"], test="abs(out[0] - values[0] - 5) < 2")


def test_a_race_is_the_kernels_own_fault(gpu):
    found = isolate(gpu, ["fault_z", "wrong_c"], always=["race_c"], test="out[42] != 54")
    assert found["undefined_behaviour"] and not found["probe"], found


# It reaches the driver as the CUDA runtime does, and launches on the per-thread stream.
HOST = """\
#include <dlfcn.h>
#include <stdio.h>
#define CALL(name, ...) (find(name, &function, 12000, 2L, 0L), function(__VA_ARGS__))
int main(int argc, char **argv) {
  int (*find)() = dlsym(dlopen(argv[1], RTLD_NOW), "cuGetProcAddress_v2"), (*function)();
  static char fatbins[3][1 << 16];
  void *library, *kernel;
  unsigned *out, *in, **nested;
  for (char name[] = "a"; *name < 'd'; ++*name) {
    struct { int magic, version; char *fatbin; } wrapper = {0x466243b1, 1, fatbins[*name % 3]};
    fread(wrapper.fatbin, 1, 1 << 16, fopen((char[]){*name, '.', 'b', 'i', 'n', 0}, "rb"));
    CALL("cuLibraryLoadData", &library, &wrapper, 0L, 0L, 0, 0L, 0L, 0);
    CALL("cuLibraryGetKernel", &kernel, library, name);
    for (int i = 0; i < 3; i++)
      CALL("cuMemAlloc_v2", (void *[]){&out, &in, &nested}[i], 8L);
    *(*nested = in) = 42;
    CALL("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, 0L, (void *[]){&out, &nested}, 0L);
    if (*out != 42)
      return 1;
  }
}
"""


def test_from_the_file_that_nvcc_compiles_to_its_kernel(two_nvcc):
    two_nvcc.fake_gpu(library="fake-launch-driver")
    # Under the driver's own name it would call for the control, which needs a real one.
    driver = two_nvcc.root / "libcuda.so.d/fake.so"
    driver.parent.mkdir()
    shutil.copy(BUILD / "tests/libfake-launch-driver.so", driver)
    kernel = 'extern "C" __global__ void {}(unsigned *out) {{ *out = __CUDACC_VER_MAJOR__; }}\n'
    files = {f"{name}.cu": kernel.format(name) for name in "abc"}
    files["b.cu"] += "#if __CUDACC_VER_MAJOR__ > 12 && !__CUDACC_DEBUG__\n"
    files["b.cu"] += "__device__ int fake_wrong_b;\n#endif\n"
    flags = "-gencode=arch=compute_90,code=sm_90 -fatbin --no-compress"
    rules = f"all: t a.bin b.bin c.bin\n%.bin: %.cu\n\tnvcc {flags} $< -o $@\n"
    two_nvcc.project(files | {"t.c": HOST, "Makefile": rules})
    two_nvcc.run("sweep", "--build", "make", "--", "./t", driver)
    found = two_nvcc.json("isolate", "proj")
    assert (found["files"], found["kernels"]) == (["b.cu"], ["b"])
    assert found["workaround"] == "Compile b.cu with -G."
    assert "// probe.compiler: nvcc" in (Path(found["probe"]) / "probe.cu").read_text()


VARIABLES = """\
namespace { __constant__ int table[4]; __global__ void hidden(int *p) { printf("%d", table[*p]); } }
__device__ float total = 1;
void launch() { hidden<<<1, 1>>>(nullptr); }
__global__ void open() { total++; }
#ifdef POINTER
__device__ float *where = &total;
#endif
"""


@pytest.mark.parametrize("version", ["12.0.76", "12.9.86", "13.2.51"])
def test_reading_compressed_fatbins(lab, toolkits, version):
    (toolkit,) = toolkits.get("nvcc", version)
    source = lab.write("k.cu", "#include <cstdio>\n" + VARIABLES)
    command = [
        cuda_home(toolkit) / "bin/nvcc",
        "-c",
        "-arch=sm_80",
        "-Xfatbin=-compress-all",
        source,
    ]
    for flags in ([], ["-DPOINTER"]):
        subprocess.run([*command, *flags], cwd=lab.root, check=True)
        for sm in ("86", "90"):  # the first runs the cubin, and the second the PTX
            printer = [BUILD / "tests/print-device-code", lab.root / "k.o", sm]
            code = json.loads(subprocess.check_output(printer, env=lab.env))
            assert sorted(code["kernels"]) == ["_Z4openv", "_ZN6hiddenEPi"]
            assert len(code["variables"]) == 2 + len(flags) and "total" in code["variables"]
            assert code["ptx"] and code["pointers"] == bool(flags)


def test_the_recording_of_the_first_release_is_replayed(gpu):
    shutil.copytree(ROOT / "tests/formats/data/replay-1", gpu.probes / "old")
    assert gpu.outcomes() == ["pass", "wrong-result"]


def test_a_replay_travels_by_pack_as_source_and_as_ptx(gpu, toolkits):
    (nvcc,) = toolkits.get("nvcc", "13.0.88")
    gpu.use(*sides(gpu), nvcc)
    old = shutil.copytree(ROOT / "tests/formats/data/replay-1", gpu.probes / "old")
    command = [
        cuda_home(nvcc) / "bin/nvcc",
        "-arch=sm_90",
        f"-I{old}/include",
        "-ptx",
        old / "probe.cu",
    ]
    subprocess.run(command, cwd=gpu.root, check=True)
    ptx = (gpu.root / "probe.ptx").read_text()
    gpu.write("ptx/probe.ptx", f"// probe.replay: launch.bin\n{ptx}")
    shutil.copy(old / "launch.bin", gpu.probes / "ptx")
    pack = gpu.root / "work.pack"
    gpu.run("sweep", "--pack", pack, "--arch", "sm_90")
    subprocess.run(["sh", pack], cwd=gpu.root, env=gpu.env, check=True)
    gpu.run("import", f"{pack}.results")
    assert answer(gpu.verdict("old")) == WINDOW and gpu.verdict("ptx")["status"] == "bad"
