-- A cell that is run every night says the same each time, so the text is kept once: a trial with
-- `same_as` has the command, files and log of that earlier trial, and '' in its own.
ALTER TABLE trials ADD COLUMN same_as INTEGER;

CREATE INDEX trials_by_cell ON trials (cell_id, at);

-- The next two tables are sums over standing_trials, so that reading a verdict costs the same
-- however long the history. They hold nothing that cannot be counted again.
CREATE TABLE tallies (
  cell_id INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  stage TEXT NOT NULL,
  kind TEXT NOT NULL,
  symptom INTEGER NOT NULL,
  signature TEXT NOT NULL,
  count INTEGER NOT NULL,
  alone INTEGER NOT NULL,
  run INTEGER NOT NULL,  -- the latest
  reason TEXT NOT NULL,  -- of that run; of several, the last in sort order
  last INTEGER NOT NULL, -- the trial that was stored last
  PRIMARY KEY (cell_id, outcome, stage, kind, symptom, signature)
) WITHOUT ROWID;

CREATE TABLE measures (
  cell_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  count INTEGER NOT NULL,
  sum REAL NOT NULL,
  squares REAL NOT NULL,
  PRIMARY KEY (cell_id, name)
) WITHOUT ROWID;

-- Inserting a trial's id here adds it to those sums, unless it is retracted.
CREATE VIEW counting AS SELECT id FROM trials WHERE 0;

CREATE TRIGGER count_a_trial INSTEAD OF INSERT ON counting
BEGIN
  INSERT INTO tallies
  SELECT cell_id, outcome, stage, kind, symptom, signature, 1, alone, run, reason, id
  FROM standing_trials WHERE id = NEW.id
  ON CONFLICT DO UPDATE SET
    count = count + 1, alone = alone + excluded.alone, last = max(last, excluded.last),
    reason = iif((excluded.run, excluded.reason) > (run, reason), excluded.reason, reason),
    run = max(run, excluded.run);

  INSERT INTO measures
  SELECT cell_id, metric.key, 1, metric.value, 1.0 * metric.value * metric.value
  FROM standing_trials AS trial, json_each(trial.metrics) AS metric
  WHERE trial.id = NEW.id AND outcome IN ('pass', 'fail') AND metric.type IN ('integer', 'real')
  ON CONFLICT DO UPDATE SET
    count = count + 1, sum = sum + excluded.sum, squares = squares + excluded.squares;
END;

CREATE TRIGGER trials_are_counted AFTER INSERT ON trials
BEGIN
  INSERT INTO counting VALUES (NEW.id);
END;

INSERT INTO counting SELECT id FROM trials;

-- What the daemon, or `cubisect nightly`, has run.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,  -- cells seen at or after this are done, as far as this run goes
  whole INTEGER NOT NULL,  -- 0: only cells that had never been tried
  began INTEGER NOT NULL,
  ended INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL CHECK (state IN ('unfinished', 'finished', 'failed', 'stalled')),
  summary TEXT NOT NULL DEFAULT '{}' -- JSON
);

-- Each time that a verdict was seen to say something else. Verdicts never read this.
CREATE TABLE changes (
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
  kind TEXT NOT NULL CHECK (kind IN ('passing', 'regression', 'failing', 'fix', 'flaky')),
  after TEXT NOT NULL, -- the edge lies after this version,
  upto TEXT NOT NULL,  -- and no later than this one
  summary TEXT NOT NULL,
  held TEXT NOT NULL,
  weight TEXT NOT NULL CHECK (weight IN ('silent', 'news', 'alert'))
);

CREATE INDEX changes_by_probe ON changes (probe, variant, axis);
CREATE INDEX changes_by_time ON changes (at);

-- Webhook calls. An address can hold a credential, so only the key that configures it is here.
CREATE TABLE alerts (
  id INTEGER PRIMARY KEY,
  hook TEXT NOT NULL,
  body TEXT NOT NULL, -- JSON
  delivered INTEGER NOT NULL DEFAULT 0
);

CREATE INDEX alerts_to_deliver ON alerts (id) WHERE NOT delivered;

-- The versions that a run has fetched, or has seen offered and did not want.
CREATE TABLE offers (
  list TEXT NOT NULL,
  version TEXT NOT NULL,
  PRIMARY KEY (list, version)
) WITHOUT ROWID;

-- What `explain` last said of a row, for pages and reports. Its experiments are rows of their own,
-- whose probe is NAME/explain.
CREATE TABLE explanations (
  probe TEXT NOT NULL,
  content TEXT NOT NULL,
  question TEXT NOT NULL,      -- the options, the axis and the two sides
  retraction INTEGER NOT NULL, -- the latest at the time; a later one may have taken its trials
  at INTEGER NOT NULL,
  body TEXT NOT NULL, -- JSON
  PRIMARY KEY (probe, content, question)
);
