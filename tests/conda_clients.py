"""Each of the conda clients in turn, as the only one on the PATH."""

import fcntl
import os
import shutil
import subprocess

import pytest
from conftest import KEPT


def installed(name):
    """The client's program. conda and mamba are installed once, from conda-forge."""
    micromamba = shutil.which("micromamba")
    if name == "micromamba" or not micromamba:
        return shutil.which(name)
    prefix = KEPT / "conda-clients"
    with (KEPT / "conda-clients.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if not (prefix / "whole").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            create = [micromamba, "create", "--yes", "--quiet", f"--prefix={prefix}"]
            channel = ["--override-channels", "--channel=conda-forge"]
            unlisted = os.environ | {"MAMBA_REGISTER_ENVS": "false"}
            subprocess.run([*create, *channel, "conda", "mamba"], env=unlisted, check=True)
            (prefix / "whole").touch()
    return prefix / "bin" / name


@pytest.fixture(params=["micromamba", "mamba", "conda"])
def conda_client(request, lab):
    program = installed(request.param)
    if not program:
        pytest.skip(f"needs {request.param}, or micromamba to install it")
    place = lab.root / "client"
    place.mkdir()
    (place / request.param).symlink_to(program)
    lab.env["PATH"] = f"{place}:/usr/bin:/bin"
    for variable in ("MAMBA_EXE", "CONDA_EXE"):
        lab.env.pop(variable, None)
    if "SSL_CERT_FILE" in lab.env:  # mamba trusts only its own certificates unless it is told
        lab.env.setdefault("MAMBA_SSL_VERIFY", lab.env["SSL_CERT_FILE"])
    return request.param
