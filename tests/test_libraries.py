"""A toolkit's libraries, fetched when they are needed, and the axes that replace one part."""

import shutil
import subprocess

import pytest
from conftest import HAS_CONDA
from harness import LONG, answer, outcome
from mirror import Mirror, archive
from test_gpus import ENDS_CONTROL
from test_toolkits import fake_program

BROKEN = ("regressed", "12.9.86", "13.0.88", None)
# Release -> its nvcc, and the versions of cuFFT and cuRAND that it really has.
RELEASES = {
    "12.9.1": ("12.9.86", "11.4.1.4", "10.3.10.19"),
    "13.0.2": ("13.0.88", "12.0.0.61", "10.4.0.35"),
}
USES_BOTH = """\
    #include <cufft.h>
    #include <curand.h>
    int main() { return curandMajor() != 10 || cufftMajor() != 11; }
    """


def stand_in(place, name, version):
    """A library whose one function gives its major version."""
    major = version.split(".")[0]
    library = place / f"lib{name}.so.{version}"
    source = f'const char version[] = "{version}"; int {name}Major(void) {{ return {major}; }}'
    command = ["gcc", "-shared", f"-Wl,-soname,lib{name}.so.{major}", "-xc", "-", "-o", library]
    subprocess.run(command, input=source.encode(), check=True)
    header = f'extern "C" int {name}Major();\n#define {name.upper()}_MAJOR {major}\n'
    content = library.read_bytes()
    return archive({f"include/{name}.h": header.encode(), f"lib/lib{name}.so.{major}": content})


@pytest.fixture
def mirror(two_nvcc):
    lab = two_nvcc
    lab.env = {name: value for name, value in lab.env.items() if "_proxy" not in name.lower()}
    with Mirror() as server:
        for label, (_, fft, rand) in RELEASES.items():
            server.publish(
                label,
                {
                    f"lib{name}": server.component(f"lib{name}", v, stand_in(lab.root, name, v))
                    for name, v in (("cufft", fft), ("curand", rand))
                },
            )
        lab.configure(f"[axis toolkit]\nmirror = {server.url}")
        yield server


def stored(lab):
    return sorted(
        f"{path.parent.name} {path.name}" for path in lab.home.glob("store/[a-z]*/[0-9]*")
    )


def test_without_a_source_the_command_is_printed_and_works(two_nvcc, mirror):
    lab = two_nvcc
    lab.write("p.cpp", "#include <cufft.h>\nstatic_assert(CUFFT_MAJOR == 11);\n")
    for cell, (_, version, _) in zip(lab.cells(), RELEASES.values()):
        assert outcome(cell) == "skip" and f"`cubisect fetch cufft {version} --" in cell["reason"]
        lab.run("fetch", "cufft", version, "--from", "nvidia")
    assert lab.outcomes() == ["pass", "compile-error"]
    assert stored(lab) == ["cufft 11.4.1.4", "cufft 12.0.0.61"]
    explanation = lab.json("explain", "p")
    assert (explanation["component"], explanation["library"]) == ("libraries", "cufft")


@pytest.mark.parametrize("declaration", ["#include <nvjpeg.h>", 'extern "C" int nvjpegMajor();'])
def test_a_linked_library_that_the_system_lacks_too_is_fetched(two_nvcc, mirror, declaration):
    lab = two_nvcc
    files = stand_in(lab.root, "nvjpeg", "13.0.1.86")
    mirror.publish("13.0.2", {"libnvjpeg": mirror.component("libnvjpeg", "13.0.1.86", files)})
    main = "int main() { return nvjpegMajor() != 13; }"
    lab.write("p.cpp", f"// probe.flags: -lnvjpeg\n{declaration}\n{main}")
    assert lab.outcomes("--from", "nvidia", "--at", "toolkit=13.0") == ["pass"]


@pytest.mark.parametrize("form", ["program", "script", "project"])
def test_libraries_are_fetched_and_the_guilty_one_is_named(two_nvcc, mirror, form):
    lab = two_nvcc
    words = ["p"]
    if form == "program":
        lab.write("p.cpp", "// probe.flags: -lcufft -lcurand\n" + USES_BOTH)
    elif form == "script":
        lab.write("p/t.cpp", USES_BOTH)
        lab.write("p/probe.sh", "nvcc t.cpp -lcufft -lcurand -o t && ./t")
    else:
        lab.project({"t.cpp": USES_BOTH})
        words = ["--name", "p", "--build", "nvcc t.cpp -lcufft -lcurand -o t", "--", "./t"]
    lab.run("sweep", "--from", "nvidia", *words)
    assert answer(lab.verdict("p")) == BROKEN
    assert len(stored(lab)) == 4 == len(mirror.archives_asked())
    loaded = lab.json("show", "p", "13.0")["trials"][0]["loaded"]
    assert any("/cufft/12.0.0.61/" in path and ".so" in path for path in loaded)

    explanation = lab.json("explain", "p")
    assert (explanation["component"], explanation["library"]) == ("libraries", "cufft")
    assert explanation["summary"] == "The behaviour changed in cuFFT."
    (verdict,) = lab.json("bisect", "p", "--axis", "cufft")["verdicts"]
    assert answer(verdict) == ("regressed", "11.4.1.4", "12.0.0.61", None)
    assert verdict["held"]["toolkit"] == "13.0.88"
    assert answer(lab.verdict("p", "--axis", "toolkit")) == BROKEN


@pytest.mark.parametrize("kernel", ["void kernel<params<double2, (int)1>>(int, void *)", "mine()"])
def test_a_race_in_a_librarys_kernel_is_not_the_probes(two_nvcc, mirror, kernel):
    lab = two_nvcc
    race = f"========= Warning: Race reported between Write access at {kernel}+0x70"
    summary = "========= ERROR SUMMARY: 0 errors"
    fake_program(
        lab, "compute-sanitizer", f'[ "$1" != --tool=racecheck ] || echo "{race}"\necho "{summary}"'
    )
    lab.fake_gpu()
    header = lab.root / "ends_control.h"
    header.write_text(ENDS_CONTROL)
    head = f"// probe.requires: gpu\n// probe.flags: -lcufft -lcurand -include {header}\n"
    lab.write("p.cu", f"{head}__global__ void mine() {{}}\n{USES_BOTH}")
    assert lab.outcomes("--from", "nvidia") == ["pass", "exit"]
    assert lab.json("explain", "p")["undefined_behaviour"] == (kernel == "mine()")


def test_a_build_does_not_quietly_leave_out_a_library_that_is_not_fetched(two_nvcc, mirror):
    source = """\
        #if __has_include(<cufft.h>)
        #include <cufft.h>
        static_assert(CUFFT_MAJOR == 11);
        #endif
        """
    two_nvcc.project({"t.cpp": source})
    assert two_nvcc.outcomes("--build", "nvcc -c t.cpp") == ["skip", "skip"]
    assert two_nvcc.outcomes("proj", "--from", "nvidia") == ["pass", "compile-error"]


def test_a_release_that_is_newer_than_the_program_goes_by_its_manifest(lab, toolkits, mirror):
    (real,) = toolkits.get("nvcc", "13.0.88")
    prefix = lab.root / "new"
    (prefix / "bin").mkdir(parents=True)
    for name in ("nvvm", "targets", "bin/ptxas"):
        (prefix / name).symlink_to(real / name)
    (prefix / "bin/nvcc").write_text(
        f'#!/bin/sh\n[ "$1" != --version ] || exec echo V13.9.77\nexec {real}/bin/nvcc "$@"\n'
    )
    (prefix / "bin/nvcc").chmod(0o755)
    lab.use(prefix)
    library = stand_in(lab.root, "cufft", "14.1.2.3")
    mirror.publish(
        "13.9.0",
        {
            "cuda_nvcc": mirror.component("cuda_nvcc", "13.9.77", b"x"),
            "libcufft": mirror.component("libcufft", "14.1.2.3", library),
        },
    )
    lab.write("p.cpp", "#include <cufft.h>\nstatic_assert(CUFFT_MAJOR == 14);\n")
    assert lab.outcomes("--from", "nvidia") == ["pass"] == lab.outcomes()


def test_a_toolkit_has_the_installers_layout(lab, toolkits):
    lab.use(*toolkits.get("nvcc", "13.2.51"))
    names = "bin/nvcc include/cuda.h lib64/libcudart.so nvvm/bin/cicc targets/*/include/cuda.h"
    lab.write("p.sh", f'cd "$CUDA_HOME" && ls {names} && nvcc --version\n')
    assert lab.outcomes() == ["pass"]


def test_the_target_is_an_axis_and_explain_says_when_it_decides(nvcc):
    nvcc.write("p.cu", "#if __CUDA_ARCH__ >= 900\n#error too new\n#endif\n")
    cells = nvcc.cells("--axis", "arch", "--at", "arch=sm_70,sm_80,sm_90")
    assert [outcome(cell) for cell in cells] == ["skip", "pass", "compile-error"]
    assert answer(nvcc.verdict("p")) == ("regressed", "sm_80", "sm_90", None)
    nvcc.run("sweep", "--arch", "sm_90")
    summary = nvcc.json("explain", "p", "--arch", "sm_90")["summary"]
    assert summary == "It depends on the target: it fails for sm_90, and compiles for sm_80."

    nvcc.project({"k.cu": ""})
    along = ["--axis", "arch", "--at", "arch=sm_90", "--build"]
    assert nvcc.outcomes(*along, "nvcc -ptx -arch=sm_$CUDAARCHS k.cu") == ["pass"]
    assert nvcc.outcomes(*along, "nvcc -ptx -arch=sm_80 k.cu") == ["skip"]


def test_ptxas_is_an_axis(two_nvcc):
    lab = two_nvcc
    lab.write("p.cu", "// probe.flags: -arch=sm_70 -cubin\n__global__ void k() {}\n")
    cells = lab.cells("--axis", "ptxas")
    assert [cell["versions"] for cell in cells] == [
        {"toolkit": "12.9.86", "ptxas": version} for version in ("12.9.86", "13.0.88")
    ]
    assert answer(lab.verdict("p")) == BROKEN  # CUDA 13 dropped that target
    assert lab.json("explain", "p")["component"] == "ptxas"


def test_the_host_compiler_is_an_axis(nvcc):
    lab = nvcc
    real = shutil.which("g++")
    major = int(subprocess.check_output([real, "-dumpversion"]).split(b".")[0])
    other = lab.root / "bin" / f"g++-{major - 1}"
    other.parent.mkdir()
    flags = f"-w -DOLDER -U__VERSION__ '-D__VERSION__=\"{major - 1}.1.0\"'"
    other.write_text(f'#!/bin/sh\nexec {real} {flags} "$@"\n')
    other.chmod(0o755)
    lab.env["PATH"] += f":{other.parent}"
    lab.write("p.cpp", "#ifndef OLDER\n#error too new\n#endif\n")
    explanation = lab.json("explain", "p")
    assert explanation["component"] == "host-compiler"
    assert f"passes with g++ {major - 1}.1.0" in explanation["summary"]
    (verdict,) = lab.json("bisect", "p", "--axis", "host-compiler")["verdicts"]
    assert (verdict["status"], verdict["last_good"]) == ("regressed", f"{major - 1}.1.0")


def test_a_compiler_is_no_axis_beside_the_toolkit(nvrtc):
    nvrtc.write("p.cu", "// probe.compiler: nvrtc\n#if __CUDACC_VER_MINOR__ > 4\n#error\n#endif\n")
    cells = nvrtc.cells("--axis", "nvrtc")
    assert [(outcome(cell), "--axis toolkit" in cell["reason"]) for cell in cells] == [
        ("skip", True)
    ] * 3
    assert "axis 'toolkit'" in nvrtc.refusal("sweep", "--axis", "nvcc")


def test_an_axis_of_the_users_keeps_its_name(lab):
    lab.axis([1, 2], "cublas")
    lab.write("p.sh", "# probe.uses: cublas\n[ $CUBISECT_CUBLAS_VERSION = 1 ]\n")
    assert lab.outcomes() == ["pass", "exit"]


@pytest.mark.parametrize("source", ["conda", "pip"])
def test_real_sources_have_each_releases_own_headers(two_nvcc, source):
    two_nvcc.write("p.cpp", "#include <cuda_profiler_api.h>\n")
    assert two_nvcc.outcomes("--from", source) == ["pass", "pass"]
    assert stored(two_nvcc) == ["profiler-api 12.9.79", "profiler-api 13.0.85"]


@pytest.mark.long
@pytest.mark.skipif(not LONG or not HAS_CONDA, reason="fetches 500 MB; see tests/long.sh")
@pytest.mark.parametrize("source", ["conda", "pip"])
def test_cufft_lost_an_enumerator_in_cuda_13(two_nvcc, source):
    two_nvcc.write("p.cu", "#include <cufft.h>\nint code() { return CUFFT_PARSE_ERROR; }\n")
    two_nvcc.run("sweep", "--from", source)
    assert answer(two_nvcc.verdict("p")) == BROKEN
    assert two_nvcc.json("explain", "p")["library"] == "cufft"
