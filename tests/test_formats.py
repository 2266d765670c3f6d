"""What each released format stored, and what its release said of it, in tests/formats/data."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import ROOT, answer
from service import Daemon

DATA = ROOT / "tests/formats/data"
FORMATS = range(1, len(list(ROOT.glob("db/migrations/*.sql"))) + 1)


def holds(now, then):
    """Later releases may add members, and reword sentences."""
    if isinstance(then, dict):
        return all(
            key in ("note", "summary") or holds(now[key], value) for key, value in then.items()
        )
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def rows(path, like):
    """Every row of the tables and columns that the database `like` has."""
    with closing(sqlite3.connect(path)) as db, closing(sqlite3.connect(like)) as old:
        found = {}
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            columns = ", ".join(f'"{c[1]}"' for c in old.execute(f"PRAGMA table_info({table})"))
            found[table] = db.execute(f"SELECT {columns} FROM {table}").fetchall()
        return found


@pytest.mark.parametrize("number", FORMATS)
def test_it_opens_whole(lab, number):
    database = shutil.copy(DATA / f"{number}.db", lab.home / "cubisect.db")
    original = shutil.copy(database, lab.root / "original.db")
    for command, said in json.loads((DATA / f"{number}.json").read_text()).items():
        assert holds(lab.json(*command.split()), said), command
    assert lab.sql("PRAGMA user_version") == [(FORMATS[-1],)]
    assert rows(database, original) == rows(original, original)
    lab.run("import", DATA / f"{number}.jsonl")
    assert answer(lab.verdict("packed")) == ("regressed", "12.9.86", "13.0.48", None)
    assert lab.json("retract", "faulty", "--undo")["restored"] == 2


@pytest.mark.parametrize("number", FORMATS[1:])
def test_a_known_failure_does_not_alert_again(lab, toolkits, hook, number):
    shutil.copy(DATA / f"{number}.db", lab.home / "cubisect.db")
    ((source,),) = lab.sql("SELECT source FROM probe_rows WHERE probe = 'dtor'")
    lab.write("dtor.cu", source)
    lab.use(*toolkits.get("nvrtc", "12.9.86", "13.0.48", "13.0.88"))
    lab.sql("UPDATE alerts SET delivered = 1")
    assert lab.json("nightly")["changes"] == [] == hook.taken
    assert answer(lab.verdict("dtor")) == ("regressed", "12.9.86", "13.0.48", None)


def test_a_newer_one_is_refused_untouched_and_can_be_backed_up(lab):
    database = shutil.copy(DATA / "1.db", lab.home / "cubisect.db")
    lab.sql(f"PRAGMA user_version = {FORMATS[-1] + 1}")
    lab.script("true")
    before = database.read_bytes()
    for command in ("first-bad dtor", "sweep", "nightly", "serve", f"import {DATA}/1.jsonl"):
        assert "from a newer cubisect" in lab.refusal(*command.split())
    lab.run("backup", "copy.db")
    assert database.read_bytes() == before
    assert rows(lab.root / "copy.db", database) == rows(database, database)


def test_a_backup_beside_a_running_daemon_is_consistent(lab):
    lab.axis(range(1, 21))
    lab.script("[ $V -lt 9 ]", directives="# probe.trials: 5")
    lab.configure("[cubisect]\nschedule = every 1s")
    assert "no database" in lab.refusal("backup", "copy.db")
    counts = set()
    with Daemon(lab) as daemon:
        while not daemon.finished() or len(counts) < 2:
            lab.run("backup", "copy.db")
            with closing(sqlite3.connect(lab.root / "copy.db")) as copy:
                assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                sums = "SELECT count(*), (SELECT total(count) FROM tallies) FROM trials"
                trials, tallied = copy.execute(sums).fetchone()
            assert trials == tallied
            counts.add(trials)
            (lab.root / "copy.db").unlink()
    lab.run("backup", "copy.db")
    assert "already exists" in lab.refusal("backup", "copy.db")
    (lab.root / "copy.db").replace(lab.home / "cubisect.db")
    assert answer(lab.verdict("s")) == ("regressed", "8", "9", None)
