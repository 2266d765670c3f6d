ALTER TABLE probe_rows ADD COLUMN tags TEXT NOT NULL DEFAULT ''; -- separated by spaces
ALTER TABLE probe_rows ADD COLUMN workaround TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN error TEXT NOT NULL DEFAULT ''; -- the line that it fails with

-- 1 if the cell first came from another home; 2 if the names of its versions also do not tell their
-- order there.
ALTER TABLE cells ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;

-- How far `export --results` has got. It has one row.
CREATE TABLE exported (
  trial INTEGER NOT NULL,
  run INTEGER NOT NULL
);

INSERT INTO exported VALUES (0, 0);

-- When each machine whose results were imported last wrote any.
CREATE TABLE reporters (
  machine TEXT PRIMARY KEY,
  at INTEGER NOT NULL
) WITHOUT ROWID;

-- The files that each of those machines last had for a probe.
CREATE TABLE imported_probes (
  probe TEXT NOT NULL,
  machine TEXT NOT NULL,
  content TEXT NOT NULL,
  seen INTEGER NOT NULL,
  PRIMARY KEY (probe, machine)
) WITHOUT ROWID;

CREATE INDEX imported_by_machine ON imported_probes (machine, seen);

-- Who is looking at a failure. A newer row for a probe replaces the older ones.
CREATE TABLE acks (
  id INTEGER PRIMARY KEY,
  probe TEXT NOT NULL,
  at INTEGER NOT NULL,
  owner TEXT NOT NULL,
  note TEXT NOT NULL,
  ticket TEXT NOT NULL,
  failures TEXT NOT NULL -- JSON: what was failing then; see results/triage.c
);

CREATE INDEX acks_by_probe ON acks (probe);

-- The last bug report that was written for a probe, for its page.
CREATE TABLE bug_reports (
  probe TEXT PRIMARY KEY,
  content TEXT NOT NULL,
  markdown TEXT NOT NULL
);

-- Cells whose sums are out of date, after a retraction that has not finished counting them again.
CREATE TABLE stale_cells (cell_id INTEGER PRIMARY KEY);
