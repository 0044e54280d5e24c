-- triga.db: the daemon's own state. Times are on the cluster clock, in seconds since 1970.
-- A released file here never changes; a change is a further numbered file.

CREATE TABLE cluster (
    clock REAL NOT NULL,       -- at the last commit
    last_job INTEGER NOT NULL
);
INSERT INTO cluster VALUES (0, 0);

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    uid INTEGER NOT NULL,      -- of its agent, which runs only that user's jobs
    epoch TEXT NOT NULL,
    lost INTEGER NOT NULL,
    ends_at REAL,
    info BLOB NOT NULL         -- a NodeInfo message
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    command TEXT NOT NULL,     -- the start of the arguments, for listings

    -- All that the scheduler needs, so that a restart decodes no specs.
    options TEXT NOT NULL,     -- shapes, one to a line
    signature TEXT NOT NULL,
    size REAL NOT NULL,
    warm_key TEXT,
    task_count INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    priority_is_global INTEGER NOT NULL,
    retries INTEGER NOT NULL,
    no_rerun INTEGER NOT NULL,
    time_limit_s REAL NOT NULL,
    deadline_at REAL NOT NULL,
    range_s REAL NOT NULL,
    submitted_at REAL NOT NULL,

    -- Running totals of its attempts and results, so that a listing reads one row for a job.
    started_at REAL,
    node TEXT,                 -- these three are '' once they differ between tasks
    device TEXT,
    model TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    simulated_attempts INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    first_failed INTEGER,      -- the lowest task that failed
    predicted_s REAL,          -- for all its tasks, from the first attempt that had a prediction
    runtime_s REAL,
    energy_j REAL DEFAULT 0,   -- of its closed attempts; NULL once that of any is unknown

    ended_at REAL,
    state TEXT CHECK (state IN ('done', 'failed', 'cancelled')),
    reason TEXT
);
CREATE INDEX jobs_by_end ON jobs (ended_at);

-- Apart from `jobs`, because a spec is large and never changes.
CREATE TABLE specs (
    job INTEGER PRIMARY KEY REFERENCES jobs,
    spec BLOB NOT NULL         -- a JobSpec message
);

CREATE TABLE parents (
    job INTEGER NOT NULL REFERENCES jobs,
    parent INTEGER NOT NULL REFERENCES jobs,
    PRIMARY KEY (job, parent)
) WITHOUT ROWID;

-- A closed attempt is also a record of the history that the cost model learns from.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL REFERENCES jobs,
    first_task INTEGER NOT NULL,
    task_count INTEGER NOT NULL,
    option INTEGER NOT NULL,
    node INTEGER NOT NULL REFERENCES nodes,
    cpu_milli INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL,
    devices TEXT NOT NULL,     -- their names, one to a line
    device_milli INTEGER NOT NULL, -- of each
    device TEXT NOT NULL,      -- 'cpu', or the devices' type
    model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    started_at REAL NOT NULL,
    predicted_s REAL,          -- for each task
    hand_back_s REAL NOT NULL,
    stopping INTEGER NOT NULL DEFAULT 0,
    superseded INTEGER NOT NULL DEFAULT 0,

    ended_at REAL,
    ending TEXT,               -- 'done', 'failed', 'cut' or 'lost'
    ended_tasks INTEGER,       -- those that ended that way
    run_s REAL,                -- their sum
    staging_s REAL,
    load_s REAL,
    energy_j REAL,
    speed REAL                 -- the model's nominal speed
);
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_by_end ON attempts (ended_at);

-- A task has no row until it has ended. Tasks that ended without running share one.
CREATE TABLE results (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    count INTEGER NOT NULL CHECK (count > 0),
    state TEXT NOT NULL CHECK (state IN ('done', 'failed', 'cancelled')),
    reason TEXT,
    ended_at REAL NOT NULL,
    attempt INTEGER REFERENCES attempts,
    runtime_s REAL,
    report BLOB,               -- a TaskEnd message
    PRIMARY KEY (job, task)
) WITHOUT ROWID;

-- Tasks of unfinished jobs that have gone wrong before.
CREATE TABLE retries (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    losses INTEGER NOT NULL,
    avoid_node INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    not_before REAL NOT NULL,
    PRIMARY KEY (job, task)
) WITHOUT ROWID;

-- The first reply to each changing request, for its repeats.
CREATE TABLE replies (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    key BLOB NOT NULL,
    at REAL NOT NULL,
    reply BLOB NOT NULL,       -- a Reply message
    UNIQUE (uid, key)
);
