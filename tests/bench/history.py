#!/usr/bin/env python3
"""Does a long history slow the pages down? And a home with one, for other tests and benchmarks.

    CUBISECT_BUILD=RELEASE_BUILD tests/bench/history.py [--probes 500] [--versions 60]

From Python: `lab = make_home(directory, probes=500, versions=60, nights=30)` gives a harness.Lab.
"""

import argparse
import http.client
import json
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import Lab, wait_until

DAY = 86_400_000_000
MOST_RATIO, MOST_IDLE_MB = 1.3, 50
TRIAL = "machine, outcome, stage, kind, symptom, alone, signature, reason"


def stories(count):
    """For each kind of probe, the positions at which it fails, as a range."""
    third, late = count // 3, count - 2
    return {
        "steady": (0, 0),
        "regressed": (third, count),
        "recent": (late, count),
        "fixed": (third, 2 * third),
        "broken": (0, count),
    }


def story_of(index):
    return ["regressed", "fixed", "recent", "broken", *["steady"] * 6][index % 10]


def name_of(index):
    return f"{story_of(index)}-{index:04}"


def write_probes(lab, probes, versions):
    for index in range(probes):
        first, end = stories(versions)[story_of(index)]
        body = f"""\
            N=${{V#1.}}
            [ $N -lt {first} ] || [ $N -ge {end} ] || {{ echo "error: 7, not 9"; exit 1; }}"""
        lab.script(body, f"{name_of(index)}.sh", f"# probe.title: A {story_of(index)} repro")


def copy_rows(db, lab, probes):
    """Probes of one story have the same text, so the first one's results hold for the others."""
    for index in range(probes):
        first = next(i for i in range(10) if story_of(i) == story_of(index))
        if index == first:
            continue
        (old,) = db.execute(
            "SELECT id FROM probe_rows WHERE probe = ?", [name_of(first)]
        ).fetchone()
        path = lab.probes / f"{name_of(index)}.sh"
        new = db.execute(
            "INSERT INTO probe_rows SELECT NULL, ?, variant, content, options, title, link, ?, "
            "source, toolkits, axes, has_symptom, seen, tags, workaround "
            "FROM probe_rows WHERE id = ?",
            [name_of(index), str(path), old],
        ).lastrowid
        db.execute(
            "INSERT INTO cells SELECT NULL, ?, versions, builds, arch, host_compiler, gpu, inputs, "
            "seen, waiting, usual, imported FROM cells WHERE row_id = ?",
            [new, old],
        )
        db.execute(
            f"INSERT INTO trials (cell_id, uid, run, at, {TRIAL}, metrics, command, loaded, log) "
            "SELECT copy.id, uid, run, at, "
            f"{TRIAL}, metrics, command, loaded, log FROM cells AS old JOIN cells AS copy "
            "ON copy.row_id = ? AND copy.versions = old.versions JOIN trials ON cell_id = old.id "
            "WHERE old.row_id = ? AND same_as IS NULL",
            [new, old],
        )
    db.execute("INSERT INTO recounting SELECT id, 0, 0, 0 FROM cells")


def add_nights(lab, nights):
    """Repeats each cell's first trial on that many earlier nights, as nightly runs store it.

    Each probe's first verdict is a silent change, and each night has one piece of news.
    """
    with closing(sqlite3.connect(lab.home / "cubisect.db")) as db, db:
        db.execute("PRAGMA cache_size = -400000")
        (oldest,) = db.execute("SELECT min(id) FROM runs").fetchone()
        (summary,) = db.execute("SELECT summary FROM runs").fetchone()
        db.execute("CREATE TEMP TABLE nights (night INTEGER PRIMARY KEY)")
        db.executemany(
            "INSERT INTO nights VALUES (?)", [[oldest - DAY * (n + 1)] for n in range(nights)]
        )
        db.execute(
            "CREATE TEMP TABLE firsts AS SELECT * FROM trials WHERE id IN "
            "(SELECT min(id) FROM trials GROUP BY cell_id) ORDER BY cell_id"
        )
        db.execute(
            f"INSERT INTO trials (same_as, cell_id, uid, run, at, {TRIAL}, metrics, command, "
            "loaded, log) "
            f"SELECT id, cell_id, printf('%032x', night), night, night + cell_id, {TRIAL}, "
            "metrics, '', '', '' FROM nights CROSS JOIN firsts"
        )
        db.execute(
            "INSERT INTO runs SELECT night, 1, night, night + 600000000, 'finished', ? FROM nights",
            [summary],
        )
        db.execute(
            "INSERT INTO changes SELECT NULL, night, night, probe, variant, axis, list, gpu, arch, "
            "content, kind, after, upto, summary, held, 'news', '', '', error "
            "FROM nights JOIN changes "
            f"ON changes.id = 1 + night / {DAY} % (SELECT count(*) FROM probe_rows)"
        )
        db.execute("INSERT INTO recounting SELECT id, 0, 0, 0 FROM cells")


def add_first_run(db, versions):
    (run,) = db.execute("SELECT min(run) FROM trials").fetchone()
    cells = db.execute("SELECT outcome, count(*) FROM tallies GROUP BY outcome").fetchall()
    summary = json.dumps({"cells": dict(cells)})
    db.execute("INSERT INTO runs VALUES (?1, 1, ?1, ?1 + 1000000, 'finished', ?2)", [run, summary])
    for probe, content in db.execute("SELECT probe, content FROM probe_rows").fetchall():
        story = probe.split("-")[0]
        first, end = stories(versions)[story]
        kind, edge, words = {
            "steady": ("passing", 0, "passes on all tested"),
            "broken": ("failing", 0, "fails on all tested"),
            "fixed": ("fix", end, f"fixed in 1.{end}"),
        }.get(story, ("regression", first, f"bad in 1.{first}"))
        after, upto = (f"1.{edge - 1}", f"1.{edge}") if edge else ("", "")
        db.execute(
            "INSERT INTO changes VALUES (NULL, ?1, ?1, ?2, 'default', 'lib', 'lib', '', '', "
            "?3, ?4, ?5, ?6, ?7, '', ?8, '', '', '')",
            [
                run,
                probe,
                content,
                kind,
                after,
                upto,
                words,
                "news" if story == "recent" else "silent",
            ],
        )


def make_home(root, probes=500, versions=60, nights=30):
    """Sweeps one probe of each story for real, and adds the other probes and nights by SQL."""
    lab = Lab(Path(root))
    lab.axis(f"1.{n}" for n in range(versions))
    write_probes(lab, probes, versions)
    lab.run("sweep", *map(name_of, range(min(probes, 5))))
    with closing(sqlite3.connect(lab.home / "cubisect.db")) as db, db:
        copy_rows(db, lab, probes)
        add_first_run(db, versions)
    add_nights(lab, nights - 1)
    return lab


@contextmanager
def serving(lab):
    with lab.start("serve", "--listen", "127.0.0.1:0", "--no-runs") as server:
        lab.address = re.search(r"//(.*?)/", server.stdout.readline())[1]
        lab.pid = server.pid
        try:
            yield lab
        finally:
            server.terminate()


def get(lab, path):
    with closing(http.client.HTTPConnection(lab.address)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read()
    assert response.status == 200, body
    return body


def seconds(action, *args):
    start = time.perf_counter()
    action(*args)
    return time.perf_counter() - start


def cold_page(lab):
    lab.sql("UPDATE cells SET seen = seen + 1 WHERE id = 1")
    time.sleep(2)  # so that a server which holds its reading for a moment has to read again
    return seconds(get, lab, "/")


MEASURES = {
    "front page, after a change": (9, cold_page),
    "front page, repeated": (15, lambda lab: seconds(get, lab, "/")),
    "first-bad, command": (25, lambda lab: seconds(lab.run, "first-bad", name_of(0))),
    "first-bad, HTTP": (25, lambda lab: seconds(get, lab, f"/api/probes/{name_of(0)}/first-bad")),
}


def idle_megabytes(lab):
    time.sleep(2)
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{lab.pid}/status").read_text())[1]) / 1024


def during_a_sweep(lab, probes):
    before, times = lab.sql("SELECT max(id) FROM trials"), []
    with lab.start("sweep", "--json", *map(name_of, range(probes))) as sweep:
        wait_until(lambda: lab.sql("SELECT max(id) FROM trials") != before, 120)
        while len(times) < 20 and sweep.poll() is None:
            times.append(seconds(get, lab, "/"))
            time.sleep(0.25)
        sweep.terminate()
        sweep.communicate()
    return times


def longest_wait_beside_retract(lab):
    """The time of `retract` on every trial, and the longest that another writer waits for it."""
    ((machine,),) = lab.sql("SELECT machine FROM trials LIMIT 1")
    start, waits = time.perf_counter(), []
    with (
        closing(sqlite3.connect(lab.home / "cubisect.db", timeout=600)) as db,
        lab.start("retract", machine, "--since=2000-01-01") as retract,
    ):
        while retract.poll() is None:
            waits.append(seconds(db.execute, "BEGIN IMMEDIATE"))
            db.rollback()
            time.sleep(0.05)
        assert retract.returncode == 0, retract.stderr.read()
    return time.perf_counter() - start, max(waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--probes", type=int, default=500)
    parser.add_argument("--versions", type=int, default=60)
    parser.add_argument("--nights", type=int, nargs=2, default=[30, 300])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        labs = [make_home(f"{root}/{n}", args.probes, args.versions, n) for n in args.nights]
        for lab, nights in zip(labs, args.nights):
            size = (lab.home / "cubisect.db").stat().st_size
            print(f"{nights} nights: {lab.trial_count():,} trials, {size / 1e6:,.0f} MB")
            stack.enter_context(serving(lab))
        ratios = []
        for name, (repeats, measure) in MEASURES.items():
            # The homes take turns, so that other load on the machine falls on both.
            rounds = [[measure(lab) for lab in labs] for _ in range(repeats)]
            short, long = (statistics.median(times) for times in zip(*rounds))
            ratios.append(long / short)
            print(f"{name:28} {short * 1000:7.1f} ms {long * 1000:7.1f} ms  {long / short:.2f}x")
        times = during_a_sweep(labs[1], args.probes)
        median, worst = statistics.median(times) * 1000, max(times) * 1000
        print(f"front page during a sweep: median {median:.0f} ms, worst {worst:.0f} ms")
        idle = idle_megabytes(labs[1])
        print(f"idle daemon: {idle:.1f} MB")
        took, wait = longest_wait_beside_retract(labs[1])
        print(f"retract: {took:.0f} s, in which a writer waited at most {wait:.2f} s")
    return max(ratios) > MOST_RATIO or idle > MOST_IDLE_MB


if __name__ == "__main__":
    sys.exit(main())
