"""The real daemon through many nights, and among clients that misbehave."""

import math
import random
import re
import shutil
import signal
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from harness import LONG, answer, wait_until
from mirror import archive
from service import Daemon
from test_faults import use_clock

NIGHTS = 365 if LONG else 6


def footprint(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    descriptors = len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) >> 10, descriptors


def open_files(daemon):
    """How many descriptors are of the database, and how many are not."""
    names = []
    for link in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(link.readlink().name)
    return names.count("cubisect.db"), len(names) - names.count("cubisect.db")


def mib(*paths):
    files = (file for path in paths for file in path.rglob("*") if file.is_file())
    return sum(file.stat().st_blocks for file in files) / 2048


@pytest.mark.long
def test_a_year_of_nights(lab, toolkits, hook):
    """Each night brings a build, which leaves a large artifact. Builds 3 and 4 are bad."""
    lab.env["ASAN_OPTIONS"] = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
    lab.env["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
    lab.use(*toolkits.get("nvrtc", "12.6.85"))
    lab.fake_gpu()
    step, builds = use_clock(lab), lab.axis([])
    builds.mkdir()
    lab.configure("[cubisect]\nstore-mib = 2\ncache-mib = 1\nrecent-versions = 2")
    lab.script("[ $V -lt 3 ] || [ $V -gt 4 ] || { echo error: broken; exit 1; }")
    head = 'extern "C" __global__ void probe(unsigned *out, const unsigned *in)'
    lab.write(
        "k.cu", f"// probe.uses: toolkit lib\n#include <n.h>\n{head} {{ out[9] = big[in[1]]; }}"
    )
    seen, fewest = [], math.inf

    def publish(night):
        header = f"__device__ char big[200000] = {{{night % 100}, {night // 100}}};".encode()
        (lab.root / "new").write_bytes(archive({"n.h": header, "data": bytes(600_000)}))
        (lab.root / "new").rename(builds / f"{night}.tar")

    publish(1)
    with Daemon(lab) as daemon:
        for night in range(2, NIGHTS + 2):
            wait_until(lambda night=night: daemon.finished() >= night - 1, 120)
            assert all(daemon.get(path)[0] == 200 for path in ("/", "/probes/s", "/metrics"))
            seen.append(footprint(daemon))
            publish(night)
            step((night - 1) * 1.002)  # a little over, for the day that has 25 hours
            fewest = min(fewest, open_files(daemon)[1])
        wait_until(lambda: daemon.finished() > NIGHTS and len(hook.taken) >= 2)
        # A socket stays open until the daemon sees its client go, so only the idle count shows a
        # leak. SQLite keeps a descriptor for each connection that was open at once: the daemon's,
        # the alert sender's and those of four HTTP threads.
        wait_until(lambda: open_files(daemon)[1] <= fewest)
        assert open_files(daemon)[0] <= 6
    half = len(seen) // 2
    print("MiB and descriptors:", seen[half // 10], seen[half], seen[-1])
    assert min(each[0] for each in seen[-2:]) <= max(each[0] for each in seen[:half]) + 4
    assert (
        mib(lab.home / "store") <= 2
        and mib(*(lab.home / "cache" / each for each in ("objects", "entries"))) <= 1
    )
    shutil.rmtree(lab.home / "cache")
    assert answer(lab.verdict("s")) == ("fixed", "2", "3", "5")
    assert "error: broken" in lab.json("show", "s", "3")["trials"][0]["log"]
    assert hook.events() == [("regression", "2", "3"), ("fix", "4", "5")]
    print("trials, MiB:", lab.trial_count(), (lab.home / "cubisect.db").stat().st_size >> 20)


@pytest.mark.long
def test_slow_and_malformed_clients(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ]")
    lab.run("sweep")
    rng = random.Random(1)
    requests = [
        b"",
        b"GET / HTT",
        b"GET / HTTP/1.1\r\nHost: localhost\r\n",
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",  # and never reads
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\nabc",
        b"GET /" + b"%ff%00" * 9000 + b" HTTP/1.1\r\n\r\n",
        b"GET /probes/%00?status&=&name HTTP/1.1\r\nHost: \xff\r\n\r\n",
        b"GET /?status&name&page HTTP/1.0\r\n\r\n",
        rng.randbytes(2000),
    ]
    with Daemon(lab, "--no-runs") as daemon:
        _, idle = footprint(daemon)
        host, port = daemon.address.split(":")
        with ExitStack() as clients:
            for number in range(200):
                client = clients.enter_context(socket.create_connection((host, int(port))))
                client.send(requests[number % len(requests)])
            assert daemon.get("/")[0] == 200 and daemon.status("s") == "regressed"
        if LONG:  # some are dropped only once they have been idle for half a minute
            wait_until(lambda: footprint(daemon)[1] <= idle + 4, 60)


def test_it_stops_cleanly_while_it_refuses_malformed_requests(lab):
    for _ in range(100 if LONG else 10):
        with ExitStack() as clients, Daemon(lab, "--no-runs") as daemon:
            host, port = daemon.address.split(":")
            opened = [socket.create_connection((host, int(port))) for _ in range(100)]
            for client in opened:
                clients.enter_context(client).send(b"GET / HTTP/1.1\r\nHost: localhost\r\n")
            assert daemon.get("/healthz")[0] in (200, 503)
            for client in opened:
                client.send(b"a header with no colon\r\n\r\n")
            assert daemon.end(signal.SIGTERM) == 0, daemon.log()
