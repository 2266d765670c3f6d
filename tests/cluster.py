"""A real Slurm of two nodes, with its own munge, on the loopback address."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from harness import wait_until

PATH = os.environ["PATH"] + ":/usr/sbin"
AVAILABLE = all(shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd"))
NODES = ("n1", "n2")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="slurm"))  # short, for its sockets' sake
        self.dir.chmod(0o755)
        self.conf = self.dir / "slurm.conf"
        self.env = {"PATH": PATH, "SLURM_CONF": str(self.conf)}
        self.daemons = {}
        self.configure()
        key = self.dir / "key"
        key.write_bytes(os.urandom(64))
        key.chmod(0o600)
        files = (
            f"--{name}={self.dir}/munge.{name}" for name in ("socket", "pid-file", "seed-file")
        )
        self.start("munge", "munged", "--foreground", "--force", f"--key-file={key}", *files)
        wait_until((self.dir / "munge.socket").exists)
        self.start("controller", "slurmctld", "-D")
        self.mend()

    def configure(self):
        user, here = getpass.getuser(), socket.gethostname().split(".")[0]
        # A node's tasks get the fake driver that a test links to its name.
        prolog = self.dir / "prolog"
        prolog.write_text(f"#!/bin/sh\necho export LD_LIBRARY_PATH={self.dir}/$SLURMD_NODENAME\n")
        prolog.chmod(0o755)
        settings = f"""ClusterName=test SlurmctldHost={here}(127.0.0.1) SlurmctldPort={free_port()}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny SlurmUser={user} SlurmdUser={user}
            AuthInfo=socket={self.dir}/munge.socket StateSaveLocation={self.dir}/state
            SlurmdSpoolDir={self.dir}/spool-%n SlurmctldPidFile={self.dir}/controller.pid
            SlurmdPidFile={self.dir}/%n.pid ProctrackType=proctrack/linuxproc TaskPlugin=task/none
            JobAcctGatherType=jobacct_gather/none MpiDefault=none MailProg=/bin/true
            ReturnToService=2 SlurmdParameters=config_overrides TaskProlog={prolog} KillWait=2
            SchedulerParameters=batch_sched_delay=0,sched_interval=1"""
        lines = settings.split() + [
            f"NodeName={node} NodeHostname=127.0.0.1 NodeAddr=127.0.0.1 Port={free_port()} CPUs=2 "
            f"Features=kind-{node}"
            for node in NODES
        ]
        self.conf.write_text("\n".join([*lines, "PartitionName=all Nodes=ALL Default=YES\n"]))

    def start(self, name, *command):
        with (self.dir / f"{name}.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.split()

    def jobs(self, states="PENDING,RUNNING"):
        return self.ask("squeue", "--noheader", "--array", f"--states={states}", "--format=%i")

    def mend(self):
        for node in NODES:
            (self.dir / node).unlink(missing_ok=True)
            if node not in self.daemons:
                self.start(node, "slurmd", "-D", "-N", node)
                self.ask("scontrol", "update", f"NodeName={node}", "State=RESUME")
        wait_until(lambda: self.ask("sinfo", "-hN", "--format=%t") == ["idle"] * len(NODES), 60)

    def kill(self, node):
        """As a power cut would, which the controller is told of rather than left to time out."""
        daemon = self.daemons.pop(node)
        daemon.kill()
        daemon.wait()
        marks = (f"SLURMD_NODENAME={node}\0".encode(), f"SLURM_CONF={self.conf}\0".encode())
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if all(mark in (entry / "environ").read_bytes() for mark in marks):
                    os.kill(int(entry.name), signal.SIGKILL)
        self.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=killed")

    def stop(self):
        self.ask("scancel", "--partition=all")
        for daemon in reversed(self.daemons.values()):
            daemon.terminate()
            with suppress(subprocess.TimeoutExpired):
                daemon.wait(5)
            daemon.kill()
        shutil.rmtree(self.dir)
