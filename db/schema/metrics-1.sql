-- metrics.db: what dashboards may read. It holds no arguments, environment or tokens.
-- The views are the public interface; the tables may change.
--
-- Times named *_at are seconds since 1970. NULL is unknown. Shares run from 0 to 1.

CREATE TABLE copied (
    clock REAL NOT NULL DEFAULT 0,      -- It has all of triga.db's changes before this.
    last_job INTEGER NOT NULL DEFAULT 0,
    last_attempt INTEGER NOT NULL DEFAULT 0,
    attempt_count INTEGER NOT NULL DEFAULT 0, -- of the rows in `attempts`
    counted_at REAL NOT NULL DEFAULT 0, -- Running attempts' usage is counted up to this.
    swept_job INTEGER NOT NULL DEFAULT 0 -- The search for jobs to drop goes on after this one.
);
INSERT INTO copied DEFAULT VALUES;

---- The present ----

CREATE TABLE cluster (
    updated_at REAL,           -- on the wall clock; moves at least every 10 s while the daemon runs
    version TEXT,
    policy TEXT,
    queued_jobs INTEGER NOT NULL DEFAULT 0,
    running_jobs INTEGER NOT NULL DEFAULT 0,
    queued_tasks INTEGER NOT NULL DEFAULT 0,
    running_tasks INTEGER NOT NULL DEFAULT 0
);
INSERT INTO cluster DEFAULT VALUES;

CREATE TABLE nodes (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL,       -- as in `triga nodes`
    drained INTEGER NOT NULL DEFAULT 0,
    note TEXT,                 -- why it is drained, reserved or in quarantine
    labels TEXT,               -- separated by commas
    version TEXT,
    attempts INTEGER NOT NULL DEFAULT 0, -- running now
    booked_memory_bytes INTEGER NOT NULL DEFAULT 0,
    ends_at REAL
) WITHOUT ROWID;

-- A node's processors and main memory are one more device, with the name and type 'cpu'.
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    node TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    model TEXT,
    simulated INTEGER NOT NULL,
    capacity REAL NOT NULL,    -- the number of CPUs; 1 for any other device
    memory_bytes INTEGER,
    fault TEXT,                -- why it takes no work
    present INTEGER NOT NULL DEFAULT 1, -- 0 once it is gone, for as long as samples name it
    booked REAL NOT NULL DEFAULT 0,     -- out of the capacity

    read_at REAL,
    utilisation REAL,
    used_memory_bytes INTEGER,
    power_w REAL,
    temperature_c REAL,
    gone_at REAL,
    UNIQUE (node, name)
);

---- Jobs ----

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    user TEXT NOT NULL,
    name TEXT,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,               -- a word: why it waits, or why it ended as it did
    explanation TEXT,          -- why it waits, as a sentence
    position INTEGER,          -- in the queue, from 1
    expected_start_at REAL,
    shapes TEXT,               -- one to a line
    priority INTEGER NOT NULL DEFAULT 0,
    tasks INTEGER NOT NULL,
    done INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    progress REAL,             -- the share that a running job says it has done
    expected_end_at REAL,
    node TEXT,                 -- these three are NULL if they differ between tasks
    device TEXT,
    model TEXT,
    submitted_at REAL NOT NULL,
    started_at REAL,
    ended_at REAL,
    predicted_s REAL,          -- these two are sums over its tasks
    runtime_s REAL,
    energy_j REAL,
    simulated INTEGER NOT NULL
);
-- With the name in these two, a search for it reads a quarter of what the table holds.
CREATE INDEX jobs_by_state ON jobs (state, id, name);
CREATE INDEX jobs_by_user ON jobs (user, state, id, name);
CREATE INDEX jobs_waiting ON jobs (reason) WHERE state = 'queued';
CREATE INDEX jobs_by_position ON jobs (position) WHERE position IS NOT NULL;

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    first_task INTEGER NOT NULL,
    task_count INTEGER NOT NULL,
    node TEXT NOT NULL,
    device TEXT NOT NULL,      -- 'cpu', or the devices' type
    devices TEXT,              -- their names, separated by commas
    share REAL,                -- of each of them
    cpus REAL NOT NULL,
    model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL,
    ending TEXT,               -- 'done', 'failed', 'cut' or 'lost'
    evicted TEXT,              -- why, if it was
    tasks INTEGER,             -- those that ended that way
    predicted_s REAL,          -- for each task
    run_s REAL,                -- the sum over `tasks`
    staging_s REAL,
    load_s REAL,
    energy_j REAL
);
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_by_node ON attempts (node, ended_at, started_at);
CREATE INDEX attempts_predicted ON attempts (ended_at) WHERE ending = 'done' AND predicted_s > 0;

-- The named values that tasks report, such as a learning curve. A long curve is thinned.
CREATE TABLE job_values (
    job INTEGER NOT NULL,
    task INTEGER NOT NULL,
    name TEXT NOT NULL,
    step REAL NOT NULL,        -- the task's own count, or else the number of its report
    at REAL NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (job, task, name, step)
) WITHOUT ROWID;

---- History ----
--
-- Each table below holds the same history at every resolution. A row covers the `period_s` seconds
-- from `at`, which is a multiple of it; the latest row covers its period so far. Period 0 has only
-- `at` = 0, and sums everything since the file was made, so its counts never fall.
--
-- Keys put time before the subject, so that a write touches a few pages however many devices and
-- users there are.

CREATE TABLE periods (
    period_s INTEGER PRIMARY KEY,
    kept_s INTEGER             -- NULL is for ever
);
INSERT INTO periods VALUES
    (0, NULL),
    (10, 2 * 3600),
    (60, 12 * 3600),
    (600, 4 * 86400),
    (3600, 35 * 86400),
    (86400, 800 * 86400);

CREATE TABLE queue_samples (
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    queued_jobs REAL,          -- these four are means
    running_jobs REAL,
    queued_tasks REAL,
    running_tasks REAL,
    submitted INTEGER NOT NULL DEFAULT 0, -- these four count jobs
    done INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    ended_tasks INTEGER NOT NULL DEFAULT 0,
    sampled_s REAL NOT NULL DEFAULT 0, -- the time that the means cover
    PRIMARY KEY (period_s, at)
) WITHOUT ROWID;

-- Means. There is no period 0, and each (period_s, at) is also in queue_samples.
CREATE TABLE device_samples (
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    device INTEGER NOT NULL,
    booked REAL,
    utilisation REAL,
    used_memory_bytes INTEGER,
    power_w REAL,
    temperature_c REAL,
    sampled_s REAL NOT NULL DEFAULT 0, -- the time that the means cover

    -- The part of that for which each reading was unknown; 0, which takes no room, while that is all.
    utilisation_gap_s REAL NOT NULL DEFAULT 0,
    used_memory_bytes_gap_s REAL NOT NULL DEFAULT 0,
    power_w_gap_s REAL NOT NULL DEFAULT 0,
    temperature_c_gap_s REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (period_s, at, device)
) WITHOUT ROWID;

-- The same for all the devices of one type on nodes that are connected.
CREATE TABLE type_samples (
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    capacity REAL,
    booked REAL,
    utilisation REAL,          -- weighted by capacity
    power_w REAL,              -- their sum
    sampled_s REAL NOT NULL DEFAULT 0, -- the time that the means cover
    utilisation_gap_s REAL NOT NULL DEFAULT 0,
    power_w_gap_s REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (period_s, at, type, simulated)
) WITHOUT ROWID;

-- 'wait_s' runs from a job's submission to its first start, and 'dispatch_s' is what the daemon takes
-- to decide and commit a start; their buckets end at powers of 2. 'prediction_ratio' is the actual
-- time of an attempt that is done over its predicted one; its buckets end at powers of the root of 2.
-- 'pass_s' is one scheduling pass, with four buckets to each doubling.
CREATE TABLE histograms (
    measure TEXT NOT NULL,
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    up_to REAL NOT NULL,
    count INTEGER NOT NULL,    -- in this bucket alone
    total REAL NOT NULL,       -- the sum of those values
    PRIMARY KEY (measure, period_s, at, up_to)
) WITHOUT ROWID;

-- Attempts that were done and had a prediction. An error is log2 of actual over predicted time.
CREATE TABLE prediction_samples (
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    within_2x INTEGER NOT NULL,
    total_error REAL NOT NULL,
    total_abs_error REAL NOT NULL,
    PRIMARY KEY (period_s, at, model, simulated)
) WITHOUT ROWID;

-- Running work counts as it goes. There are only the periods 0, 3600 and 86400.
CREATE TABLE usage (
    period_s INTEGER NOT NULL,
    at INTEGER NOT NULL,
    user TEXT NOT NULL,
    type TEXT NOT NULL,        -- 'cpu', or a type of device
    simulated INTEGER NOT NULL,
    used_s REAL NOT NULL,      -- CPUs or devices, times seconds
    energy_j REAL,             -- of the attempts on this type whose energy is known
    PRIMARY KEY (period_s, at, user, type, simulated)
) WITHOUT ROWID;

---- The public interface ----

CREATE VIEW v_cluster AS SELECT * FROM cluster;
CREATE VIEW v_nodes AS SELECT * FROM nodes;
CREATE VIEW v_devices AS
    SELECT node, name, type, model, simulated, capacity, memory_bytes, fault, booked, read_at,
           utilisation, used_memory_bytes, power_w, temperature_c
    FROM devices WHERE present;

CREATE VIEW v_jobs AS SELECT * FROM jobs;
CREATE VIEW v_attempts AS SELECT * FROM attempts;
CREATE VIEW v_job_values AS SELECT * FROM job_values;

CREATE VIEW v_periods AS SELECT * FROM periods;
CREATE VIEW v_queue_samples AS
    SELECT period_s, at, queued_jobs, running_jobs, queued_tasks, running_tasks, submitted, done,
           failed, cancelled, ended_tasks
    FROM queue_samples;
CREATE VIEW v_type_samples AS
    SELECT period_s, at, type, simulated, capacity, booked, utilisation, power_w FROM type_samples;
CREATE VIEW v_histograms AS SELECT * FROM histograms;
CREATE VIEW v_prediction_samples AS SELECT * FROM prediction_samples;
CREATE VIEW v_usage AS SELECT * FROM usage;

-- queue_samples lists the times, so one device's history is read by key, not picked out of all.
CREATE VIEW v_device_samples AS
    SELECT q.period_s, q.at, d.node, d.name AS device, d.type, d.simulated, d.capacity, s.booked,
           s.utilisation, CAST(s.used_memory_bytes AS INTEGER) AS used_memory_bytes, s.power_w,
           s.temperature_c
    FROM devices AS d CROSS JOIN queue_samples AS q CROSS JOIN device_samples AS s
    WHERE s.period_s = +q.period_s AND s.at = +q.at AND s.device = d.id;
