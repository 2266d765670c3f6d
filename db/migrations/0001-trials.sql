-- Times are microseconds since 1970. Text is never NULL: '' means none.

-- One variant of a probe as its files and options stood. Editing either starts a new row.
CREATE TABLE probe_rows (
  id INTEGER PRIMARY KEY,
  probe TEXT NOT NULL,
  variant TEXT NOT NULL,
  content TEXT NOT NULL, -- digest of the probe's files
  options TEXT NOT NULL, -- --flags and --symptom
  title TEXT NOT NULL,
  link TEXT NOT NULL,
  path TEXT NOT NULL,
  source TEXT NOT NULL,
  toolkits TEXT NOT NULL, -- nvcc or nvrtc
  axes TEXT NOT NULL,
  has_symptom INTEGER NOT NULL,
  seen INTEGER NOT NULL, -- the latest sweep
  UNIQUE (probe, content, options, variant)
);

CREATE TABLE cells (
  id INTEGER PRIMARY KEY,
  row_id INTEGER NOT NULL REFERENCES probe_rows,
  versions TEXT NOT NULL, -- JSON: axis -> name
  builds TEXT NOT NULL,   -- JSON: axis -> what the name stood for
  arch TEXT NOT NULL,
  host_compiler TEXT NOT NULL,
  gpu TEXT NOT NULL,
  inputs TEXT NOT NULL,
  seen INTEGER NOT NULL,              -- the latest sweep
  waiting INTEGER NOT NULL DEFAULT 0, -- the latest sweep that left it waiting for a GPU
  UNIQUE (row_id, versions, builds, arch, host_compiler, gpu, inputs)
);

CREATE TABLE trials (
  id INTEGER PRIMARY KEY,
  cell_id INTEGER NOT NULL REFERENCES cells,
  uid TEXT NOT NULL,
  run INTEGER NOT NULL, -- when its sweep began
  at INTEGER NOT NULL,
  machine TEXT NOT NULL,
  outcome TEXT NOT NULL CHECK (outcome IN ('pass', 'fail', 'skip', 'error')),
  stage TEXT NOT NULL CHECK (stage IN ('compile', 'run')),
  kind TEXT NOT NULL,
  symptom INTEGER NOT NULL,
  alone INTEGER NOT NULL,
  signature TEXT NOT NULL,
  reason TEXT NOT NULL,
  metrics TEXT NOT NULL, -- JSON
  command TEXT NOT NULL,
  loaded TEXT NOT NULL, -- JSON
  log TEXT NOT NULL,
  UNIQUE (cell_id, uid)
);

CREATE TRIGGER trials_are_not_changed BEFORE UPDATE ON trials
BEGIN
  SELECT RAISE(ABORT, 'trials are only ever appended');
END;

-- A machine's trials from `since` to `until` are set aside, unless the retraction is undone.
CREATE TABLE retractions (
  id INTEGER PRIMARY KEY,
  machine TEXT NOT NULL,
  since INTEGER NOT NULL,
  until INTEGER NOT NULL,
  undone INTEGER NOT NULL DEFAULT 0
);

CREATE VIEW standing_trials AS
SELECT * FROM trials WHERE NOT EXISTS (
  SELECT 1 FROM retractions
  WHERE retractions.machine = trials.machine AND NOT undone AND trials.at BETWEEN since AND until
);

CREATE TABLE packs (
  uid TEXT PRIMARY KEY,
  run INTEGER NOT NULL
);

-- What each job of a pack stands for: its cell, still without a GPU, and how it was built.
CREATE TABLE pack_jobs (
  pack TEXT NOT NULL REFERENCES packs,
  job INTEGER NOT NULL,
  cell_id INTEGER NOT NULL REFERENCES cells,
  build TEXT NOT NULL, -- JSON: the compile's trial, or {}
  PRIMARY KEY (pack, job)
);
