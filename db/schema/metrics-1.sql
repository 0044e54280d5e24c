-- metrics.db: what dashboards may read. It holds no arguments, environment or tokens.
-- The views are the public interface; the tables may change.

CREATE TABLE copied (clock REAL NOT NULL); -- It has all of triga.db's changes before this.
INSERT INTO copied VALUES (0);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    user TEXT NOT NULL,
    name TEXT,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    tasks INTEGER NOT NULL,
    done INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    submitted_at REAL NOT NULL,
    started_at REAL,
    ended_at REAL,
    predicted_s REAL,
    runtime_s REAL,
    energy_j REAL,
    simulated INTEGER NOT NULL
);

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    node TEXT NOT NULL,
    device TEXT NOT NULL,
    model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL,
    ending TEXT,
    tasks INTEGER,
    predicted_s REAL,
    run_s REAL,
    staging_s REAL,
    load_s REAL,
    energy_j REAL
);

CREATE VIEW v_jobs AS SELECT * FROM jobs;
CREATE VIEW v_attempts AS SELECT * FROM attempts;
