"""A program that is tried without a GPU waits for one only if it asks for the driver."""

import json
import socket
import subprocess

import pytest
from harness import BUILD

ASK = 'dlopen("libcuda.so.1", RTLD_NOW);'
PROGRAMS = {
    "quiet": ("return 0;", [], "pass"),
    "fails": ("return 3;", [], "exit"),
    "crashes": ("abort();", [], "crash"),
    "asks": (ASK, [], "no-gpu"),
    "asks-and-fails": (ASK + "abort();", [], "no-gpu"),
    "asks-and-waits": (ASK + "pause();", [], "no-gpu"),
    "asks-by-path": ('dlopen("/nowhere/libnvidia-ml.so.1", RTLD_NOW);', [], "no-gpu"),
    "child-asks": ('system("./asks");', [], "no-gpu"),
    "static": ('system("true");', ["-static"], "no-gpu"),
}


def try_without_gpu(lab, names):
    """The trial of each program, from the worker itself. The control would ask for the driver."""
    common = {"type": "program", "gpu": False, "try_without_gpu": True, "control": "asks"}
    common |= {"trials": 1, "seconds": 600, "files": {name: name for name in names}}
    manifest = {"threads": 2, "jobs": [common | {"argv": [f"./{name}"]} for name in names]}
    ours, theirs = socket.socketpair()
    command = [BUILD / "cubisect-worker", "batch", lab.probes]
    with theirs:
        worker = subprocess.Popen(command, stdin=theirs, env=lab.env)
    ours.settimeout(60)
    with worker, ours, ours.makefile("r") as answers:
        answers.readline()
        ours.sendall(json.dumps(manifest).encode() + b"\n")
        lines = list(iter(lambda: json.loads(answers.readline()), {}))
    assert worker.returncode == 0
    return {names[line["job"]]: line["trial"] for line in lines}


@pytest.mark.parametrize("has_driver", [False, True], ids=["no-driver", "no-device"])
def test_only_a_program_that_asks_for_the_driver_needs_a_gpu(lab, has_driver):
    if has_driver:
        lab.fake_gpu(init=100)
    head = "#include <dlfcn.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
    for name, (body, flags, _) in PROGRAMS.items():
        source = lab.write(f"{name}.c", f"{head}int main(void) {{ {body} }}")
        libraries = flags or ["-ldl"]
        subprocess.run(["gcc", source, *libraries, "-o", lab.probes / name], check=True)
    trials = try_without_gpu(lab, list(PROGRAMS))
    got = {name: trial["kind"] or trial["outcome"] for name, trial in trials.items()}
    assert got == {name: wanted for name, (_, _, wanted) in PROGRAMS.items()}
