-- Verdicts depend on when each trial came, and on which drivers are still in use. The next two
-- tables are summaries of standing_trials, and hold nothing that cannot be counted again.

-- A streak is a cell's consecutive trials that came out alike, in the order of (run, at, id). A
-- cell that passes every night has one, so reading it costs the same however long the history.
CREATE TABLE streaks (
  cell_id INTEGER NOT NULL,
  first_run INTEGER NOT NULL,
  first_at INTEGER NOT NULL,
  first_id INTEGER NOT NULL,
  last_run INTEGER NOT NULL,
  last_at INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  stage TEXT NOT NULL,
  kind TEXT NOT NULL,
  symptom INTEGER NOT NULL,
  signature TEXT NOT NULL,
  count INTEGER NOT NULL,
  alone INTEGER NOT NULL,
  runs INTEGER NOT NULL,        -- how many runs its trials came in
  in_last_run INTEGER NOT NULL, -- how many of its trials came in the last of those
  printed INTEGER NOT NULL,     -- whether any of its trials has a log
  reason TEXT NOT NULL          -- of its last trial
);

CREATE INDEX streaks_by_cell ON streaks (cell_id, first_run, first_at, first_id);

CREATE TABLE cell_machines (
  cell_id INTEGER NOT NULL,
  machine TEXT NOT NULL,
  run INTEGER NOT NULL, -- the latest in which that machine ran the cell
  PRIMARY KEY (cell_id, machine)
) WITHOUT ROWID;

CREATE INDEX trials_by_run ON trials (cell_id, run, at);

-- Inserting here the place at which one of a cell's streaks starts counts that streak and the later
-- ones again. Zeros count them all.
CREATE VIEW recounting AS SELECT cell_id, run, at, id FROM trials WHERE 0;

CREATE TRIGGER recount_a_cell INSTEAD OF INSERT ON recounting
BEGIN
  DELETE FROM streaks
  WHERE cell_id = NEW.cell_id AND (first_run, first_at, first_id) >= (NEW.run, NEW.at, NEW.id);

  INSERT INTO streaks
  SELECT NEW.cell_id, min(run), first_at, first_id, max(run), last_at, outcome, stage, kind,
         symptom, signature, count(*), sum(alone), count(DISTINCT run), sum(run = last_run),
         max(printed), last_reason
  FROM (
    SELECT *, first_value(at) OVER streak AS first_at, first_value(id) OVER streak AS first_id,
           last_value(run) OVER streak AS last_run, last_value(at) OVER streak AS last_at,
           first_value(reason) OVER (PARTITION BY outcome, stage, kind, symptom, signature, number
                                     ORDER BY run DESC, at DESC, reason DESC) AS last_reason
    FROM (
      -- The difference of the two numbers is constant within a streak, and grows after it.
      SELECT id, run, at, outcome, stage, kind, symptom, signature, alone, reason,
             (SELECT log != '' FROM trials WHERE id = ifnull(t.same_as, t.id)) AS printed,
             row_number() OVER (ORDER BY run, at, id) - row_number() OVER (
               PARTITION BY outcome, stage, kind, symptom, signature ORDER BY run, at, id) AS number
      FROM standing_trials AS t
      WHERE cell_id = NEW.cell_id AND (run, at, id) >= (NEW.run, NEW.at, NEW.id))
    WINDOW streak AS (
      PARTITION BY outcome, stage, kind, symptom, signature, number ORDER BY run, at, id
      ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
  GROUP BY outcome, stage, kind, symptom, signature, number;
END;

INSERT INTO recounting SELECT id, 0, 0, 0 FROM cells;

INSERT INTO cell_machines
SELECT cell_id, machine, max(run) FROM standing_trials WHERE stage = 'run' GROUP BY 1, 2;

-- The latest sweep that saw the cell and had no --at.
ALTER TABLE cells ADD COLUMN usual INTEGER NOT NULL DEFAULT 0;

-- What was last asked of a probe on the command line. Nightly runs do not change it.
CREATE TABLE questions (
  probe TEXT NOT NULL,
  path TEXT NOT NULL,
  options TEXT NOT NULL, -- as in probe_rows
  axis TEXT NOT NULL,    -- --axis, or ''
  run INTEGER NOT NULL,
  PRIMARY KEY (probe, path)
) WITHOUT ROWID;

INSERT INTO questions SELECT probe, path, options, '', max(seen) FROM probe_rows GROUP BY 1, 2;

-- A change gains its driver, the version whose alert it withdraws, and two kinds.
CREATE TABLE new_changes (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES runs,
  at INTEGER NOT NULL,
  probe TEXT NOT NULL,
  variant TEXT NOT NULL,
  axis TEXT NOT NULL,
  list TEXT NOT NULL,
  gpu TEXT NOT NULL,
  arch TEXT NOT NULL,
  content TEXT NOT NULL,
  kind TEXT NOT NULL,
  after TEXT NOT NULL, -- the edge lies after this version,
  upto TEXT NOT NULL,  -- and no later than this one
  summary TEXT NOT NULL,
  held TEXT NOT NULL,
  weight TEXT NOT NULL CHECK (weight IN ('silent', 'news', 'alert')),
  driver TEXT NOT NULL DEFAULT '',
  withdraws TEXT NOT NULL DEFAULT ''
);

-- `held` reads like "sm_90, NVIDIA H100, driver 580.95.05, lib 1.0".
INSERT INTO new_changes
SELECT id, run, at, probe, variant, axis, list, gpu, arch, content, kind, after, upto, summary,
       held, weight, substr(rest, 1, instr(rest, ',') - 1), ''
FROM (SELECT *, iif(instr(held, ', driver '), substr(held, instr(held, ', driver ') + 9), '') || ','
                AS rest FROM changes);

DROP TABLE changes;
ALTER TABLE new_changes RENAME TO changes;
CREATE INDEX changes_by_probe ON changes (probe, variant, axis);
CREATE INDEX changes_by_time ON changes (at);

-- The other files that a script's or a project's trials have read, as they were then.
CREATE TABLE inputs (
  row_id INTEGER NOT NULL,
  path TEXT NOT NULL,
  stamp TEXT NOT NULL,
  digest TEXT NOT NULL,
  PRIMARY KEY (row_id, path)
) WITHOUT ROWID;

-- Once one of those has changed, only the row's cells whose `inputs` is this mark count.
CREATE TABLE fresh_starts (
  row_id INTEGER PRIMARY KEY,
  mark TEXT NOT NULL
);

-- How far `isolate` has got. The columns are those of `explanations`.
CREATE TABLE isolations (
  probe TEXT NOT NULL,
  content TEXT NOT NULL,
  question TEXT NOT NULL,
  retraction INTEGER NOT NULL,
  at INTEGER NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (probe, content, question)
);
