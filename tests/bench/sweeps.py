"""Sweeps against a process for each cell, on the toolkits of CUBISECT_TOOLKITS.

    sweeps.py cold|nightly|faults [--probes N] [--runners xargs lit tuned]    needs an sm_90 GPU
    sweeps.py programs [--probes N]                                           the same
    sweeps.py nvrtc|nvcc [--probes N]                                         only compiles

`tuned` is xargs with CUDA_DEVICE_MAX_CONNECTIONS=1, which cubisect sets for its own kernels.
"""

import argparse
import itertools
import os
import random
import re
import statistics
import tempfile

from timing import BUILD, CORES, bare_compile, installed, lab_in, ours, say, timed, xargs

HEAD = 'extern "C" __global__ void {}(unsigned *out, const unsigned *in)'
MAIN = """int main() {
  unsigned words[3] = {0, 1, 1}, *on_gpu;
  cudaMalloc(&on_gpu, sizeof words);
  cudaMemcpy(on_gpu, words, sizeof words, cudaMemcpyDefault);
  k<<<1, 1>>>(on_gpu + 2, on_gpu);
  return cudaMemcpy(words, on_gpu, sizeof words, cudaMemcpyDefault) || words[2];
}
"""
LIT_CONFIG = """import os, lit.formats
config.name, config.suffixes, config.test_format = "b", [".test"], lit.formats.ShTest()
config.environment.update(os.environ)
"""


def kernel(number, name="probe", faults=False):
    """Seeded arithmetic that checks itself. Every twentieth goes wrong in CUDA 13."""
    rng = random.Random(number)
    value, steps = 1, []
    for _ in range(rng.randint(4, 24)):
        factor, shift = rng.getrandbits(31), rng.randint(1, 20)
        steps.append(f"x = x * {factor}u + (x >> {shift});")
        value = (value * factor + (value >> shift)) % 2**32
    wrong = " || __CUDACC_VER_MAJOR__ > 12" if number % 20 == 19 else ""
    end = "if (in[1]) __trap();" if faults else ""
    body = "\n  ".join(["unsigned x = in[1];", *steps, f"out[0] = x != {value}u{wrong};", end])
    return f"{HEAD.format(name)} {{\n  {body}\n}}\n"


def lit(commands, place):
    suite = place / "suite"
    suite.mkdir()
    (suite / "lit.cfg").write_text(LIT_CONFIG)
    for number, command in enumerate(commands):
        (suite / f"{number}.test").write_text(f"RUN: env {command}\n")
    done = timed(["lit", f"-j{CORES}", suite], allowed=(0, 1))
    passed = set(re.findall(r"^PASS: b :: (\d+)", done.out, re.M))
    return done, [str(number) in passed for number in range(len(commands))]


def passes(sweep):
    cells = sweep.json()["cells"]
    assert {cell["outcome"] for cell in cells} <= {"pass", "fail"}
    return [cell["outcome"] == "pass" for cell in cells]


def compiles_of(lab, compiler):
    sources = sorted(lab.probes.iterdir())
    cells = list(itertools.product(sources, installed(lab.root, compiler)))
    outputs = [lab.root / f"{number}.out" for number in range(len(cells))]
    return [
        bare_compile(compiler, t, source, out) for (source, t), out in zip(cells, outputs)
    ], outputs


def on_the_gpu(lab, work, count, runners):
    for number in range(count):
        lab.write(f"{number:04}.cu", kernel(number, faults=work == "faults"))
    compiles, cubins = compiles_of(lab, "nvrtc")
    commands = [f"{BUILD}/tests/one-kernel {cubin} 32" for cubin in cubins]
    sweeps = [ours(lab, "sweep")]
    if work == "cold":
        commands = [f"{first} && {second}" for first, second in zip(compiles, commands)]
    else:
        assert all(xargs(compiles)[1])
        sweeps = [ours(lab, "sweep") for _ in range(3 if work == "nightly" else 1)]
        for sweep in sweeps:
            assert (sweep.json()["compiles"], sweep.json()["runs"]) == (0, len(commands))
    mine = statistics.median(sweep.seconds for sweep in sweeps)
    print(sweeps[0].json()["cells"][0]["gpu"], sweeps[0].json()["seconds"], f"{mine:.2f} s")
    for runner in runners:
        env = os.environ | ({"CUDA_DEVICE_MAX_CONNECTIONS": "1"} if runner == "tuned" else {})
        done, passed = lit(commands, lab.root) if runner == "lit" else xargs(commands, env=env)
        assert passed == passes(sweeps[-1]), "the outcomes must be the same"
        say(f"{work}, {len(commands)} cells", mine, **{runner: done.seconds})


def programs(lab, count):
    commands = []
    for number in range(count):
        source = lab.write(f"{number:04}.cu", kernel(number * 20, "k") + MAIN)
        for toolkit in installed(lab.root, "nvcc"):
            program = lab.root / f"{number}-{toolkit['version']}"
            commands.append((f"{toolkit['prefix']}/bin/nvcc -arch=sm_90 {source} -o", program))
    assert all(xargs([f"{build} {program}" for build, program in commands])[1])
    first = ours(lab, "sweep")
    again = ours(lab, "sweep")
    bare, passed = xargs([str(program) for _, program in commands])
    assert passed == passes(again) and all(passed) and again.json()["compiles"] == 0
    print(first.json()["cells"][0]["gpu"], "the first sweep:", first.json()["seconds"])
    say(f"rerun of {len(commands)} programs", again.seconds, xargs=bare.seconds)


def only_compiled(lab, compiler, count):
    def write(number, more=""):
        lab.write(f"{number:04}.cu", f"// probe.compiler: {compiler}\n{kernel(number, 'k')}{more}")

    for number in range(count):
        write(number, "static_assert(__CUDACC_VER_MAJOR__ < 13);" * (number == 7))
    commands, _ = compiles_of(lab, compiler)
    bare, passed = xargs(commands)
    cold = ours(lab, "sweep", "--arch=sm_90")
    assert passes(cold) == passed, "the outcomes must be the same"
    confirming = cold.json()["seconds"]["confirm"]
    say(f"cold, {len(commands)} cells", cold.seconds - confirming, xargs=bare.seconds)
    extra = cold.json()["compiles"] - len(commands)
    print(f"  and {confirming:.2f} s of confirmations; {extra} compiles were those or controls")
    write(3, "// edited")
    edited = ours(lab, "sweep", "--arch=sm_90")
    assert passes(edited) == passed
    say("after an edit, in CPU time", edited.cpu, xargs=bare.cpu)


if __name__ == "__main__":
    sizes = {"cold": 100, "nightly": 250, "faults": 8, "programs": 100, "nvrtc": 20, "nvcc": 20}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=sizes)
    parser.add_argument("--probes", type=int)
    parser.add_argument("--runners", nargs="*", default=["xargs", "lit", "tuned"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        count = args.probes or sizes[args.work]
        if args.work in ("nvrtc", "nvcc"):
            only_compiled(lab_in(scratch), args.work, count)
        elif args.work == "programs":
            programs(lab_in(scratch), count)
        else:
            on_the_gpu(lab_in(scratch), args.work, count, args.runners)
