-- triga.db: the daemon's own state. Times are on the cluster clock, in seconds since 1970.
-- A released file here never changes; a change is a further numbered file, listed in store.c.
-- References are not enforced as rows are written; soundness.c checks them. A CHECK avoids IN,
-- for which SQLite would build an index each time that it writes a row.

---- The cluster ----

-- One row, written with every commit.
CREATE TABLE cluster (
    clock REAL NOT NULL,
    last_job INTEGER NOT NULL,
    leapt_at REAL NOT NULL     -- when the clock last moved by over a day, and so may be wrong
);
INSERT INTO cluster VALUES (0, 0, 0);

-- One row. Its times are on the wall clock.
CREATE TABLE origin (
    name TEXT NOT NULL,        -- random; tells this cluster's ids from those of another database
    created_at REAL NOT NULL,
    backed_up_at REAL          -- set only in a backup
);
INSERT INTO origin VALUES (lower(hex(randomblob(8))), (julianday() - 2440587.5) * 86400, NULL);

-- The job ids that a restore stepped over, because they may have been issued after the backup.
CREATE TABLE skipped_ids (
    first INTEGER NOT NULL,
    last INTEGER NOT NULL
);

-- The dispatch policies that were chosen on the running daemon, as a stack. The last one serves.
CREATE TABLE policies (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    origin TEXT NOT NULL,      -- 'built in', 'tuned', or the name of the file
    file TEXT,                 -- the policy file itself
    since REAL NOT NULL
);

-- The first reply to each changing request, for its repeats.
CREATE TABLE replies (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    key BLOB NOT NULL,
    at REAL NOT NULL,
    reply BLOB NOT NULL,       -- a Reply message
    UNIQUE (uid, key)
);

---- Nodes ----

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    uid INTEGER NOT NULL,      -- whose jobs it runs, unless it serves everybody
    epoch TEXT NOT NULL,       -- changes when its agent forgets its attempts, as in a reboot
    lost INTEGER NOT NULL,
    ends_at REAL,              -- 0 for never
    info BLOB NOT NULL,        -- a NodeInfo message
    drained TEXT,              -- why, perhaps ''; NULL while it takes work
    removed INTEGER NOT NULL DEFAULT 0 -- The row stays, for the attempts that name it.
);
CREATE INDEX nodes_present ON nodes (id) WHERE NOT removed;

CREATE TABLE reservations (
    node INTEGER PRIMARY KEY REFERENCES nodes,
    owner TEXT NOT NULL,       -- a user's or a group's name
    is_group INTEGER NOT NULL,
    until REAL NOT NULL
);

---- Jobs ----

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    uid INTEGER NOT NULL,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    command TEXT NOT NULL,     -- the start of the arguments, for listings

    -- All that the scheduler needs, so that a restart decodes no specs. A limit of 0 is none.
    options TEXT NOT NULL,     -- shapes, one to a line
    signature TEXT NOT NULL,
    size REAL NOT NULL,
    warm_key TEXT,
    task_count INTEGER NOT NULL,
    most_running INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    priority_is_global INTEGER NOT NULL,
    retries INTEGER NOT NULL,
    no_rerun INTEGER NOT NULL,
    checkpoints INTEGER NOT NULL,
    time_limit_s REAL NOT NULL,
    deadline_at REAL NOT NULL,
    range_s REAL NOT NULL,     -- how much work an attempt should hold
    submitted_at REAL NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,
    held_by_admin INTEGER NOT NULL DEFAULT 0,

    -- A gang has a line for each role: its least and most members, how many of the job's options
    -- are its own, and whether it is spread. NULL for other jobs.
    roles TEXT,
    cpus_per_sm REAL NOT NULL DEFAULT 0,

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
    state TEXT CHECK (state = 'done' OR state = 'failed' OR state = 'cancelled'),
    reason TEXT,

    -- What retention has taken, as a sum: 1 its log, 2 its files, 4 the job itself. With 4 the row
    -- is hidden from users, and lasts only as long as the cost model needs the job's attempts.
    expired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_end ON jobs (ended_at);
CREATE INDEX jobs_held ON jobs (id) WHERE held AND ended_at IS NULL;
CREATE INDEX jobs_expired ON jobs (ended_at) WHERE expired & 4;

-- Apart from `jobs`, because a spec is large and never changes.
CREATE TABLE specs (
    job INTEGER PRIMARY KEY REFERENCES jobs,
    spec BLOB NOT NULL         -- a JobSpec message
);

-- The job runs once its parents are done.
CREATE TABLE parents (
    job INTEGER NOT NULL REFERENCES jobs,
    parent INTEGER NOT NULL REFERENCES jobs,
    PRIMARY KEY (job, parent)
) WITHOUT ROWID;
CREATE INDEX parents_by_parent ON parents (parent);

-- Where the members of a gang's latest run meet.
CREATE TABLE meetings (
    job INTEGER PRIMARY KEY REFERENCES jobs,
    host TEXT,                 -- '' for the daemon's
    port INTEGER NOT NULL,
    is_open INTEGER NOT NULL,  -- They have been told.
    secret TEXT                -- what they know one another by
);

---- Attempts and tasks ----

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
    hand_back_s REAL NOT NULL, -- After this long, its node returns the tasks that have not started.

    -- What happens while it is open.
    ready INTEGER NOT NULL DEFAULT 0,      -- a gang's member that could start at once
    stopping INTEGER NOT NULL DEFAULT 0,
    superseded INTEGER NOT NULL DEFAULT 0, -- Its results no longer count.
    saved_s REAL NOT NULL DEFAULT 0,       -- how much of its running its checkpoint holds
    evicted TEXT,              -- why; NULL if it was not
    evicted_for INTEGER,       -- the job that it made room for, or its own
    evicted_at REAL,

    ended_at REAL,
    ending TEXT,               -- 'done', 'failed', 'cut' or 'lost'
    ended_tasks INTEGER,       -- those that ended that way
    run_s REAL,                -- their sum
    staging_s REAL,
    load_s REAL,
    energy_j REAL,
    speed REAL,                -- the model's nominal speed
    stop_s REAL NOT NULL DEFAULT 0, -- these three: what a move cost
    lost_s REAL NOT NULL DEFAULT 0,
    resume_s REAL NOT NULL DEFAULT 0,

    grounds BLOB               -- why it was started where it was: a Grounds message
);
CREATE INDEX attempts_by_job ON attempts (job);
CREATE INDEX attempts_by_end ON attempts (ended_at);

-- A task has no row until it has ended. Tasks that ended without running share one.
CREATE TABLE results (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    count INTEGER NOT NULL CHECK (count > 0),
    state TEXT NOT NULL CHECK (state = 'done' OR state = 'failed' OR state = 'cancelled'),
    reason TEXT,
    ended_at REAL NOT NULL,
    attempt INTEGER REFERENCES attempts,
    runtime_s REAL,
    report BLOB,               -- a TaskEnd message
    PRIMARY KEY (job, task)
) WITHOUT ROWID;

-- Tasks of unfinished jobs that have failed, lost their node or been evicted.
CREATE TABLE retries (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    losses INTEGER NOT NULL,
    evictions INTEGER NOT NULL,
    avoid_node INTEGER NOT NULL,
    attempt INTEGER NOT NULL,  -- the last that is counted here
    not_before REAL NOT NULL,

    -- What the task's checkpoint holds of those attempts: the seconds that they ran, and the
    -- seconds that the same work would take on one kind of device.
    ran_s REAL NOT NULL,
    work_s REAL NOT NULL,
    work_on INTEGER NOT NULL,
    PRIMARY KEY (job, task)
) WITHOUT ROWID;

-- The latest checkpoint of each task of an unfinished job.
CREATE TABLE checkpoints (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    manifest TEXT NOT NULL,    -- the digest of a stored Manifest
    size_bytes INTEGER NOT NULL,
    saved_at REAL NOT NULL,
    PRIMARY KEY (job, task)
) WITHOUT ROWID;

---- Users ----

-- The number that stands for each invited user in the other tables' `uid`: that of the local
-- account with the same name, if there was one when they first used a token.
CREATE TABLE users (
    uid INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- The last reading in each day of what a user has held of a resource, times seconds. It is in
-- thousandths of a CPU, a device or an attempt, or in bytes.
CREATE TABLE usage (
    uid INTEGER NOT NULL,
    resource TEXT NOT NULL,
    day INTEGER NOT NULL,      -- since 1970
    total REAL NOT NULL,       -- ever
    recent REAL NOT NULL,      -- the same, decayed
    at REAL NOT NULL,
    PRIMARY KEY (uid, resource, day)
) WITHOUT ROWID;

-- One row, from when the daemon first listens on TCP. Both are PEM.
CREATE TABLE authority (
    certificate TEXT NOT NULL,
    private_key TEXT NOT NULL
);

-- Invitations, and the tokens that they were redeemed for.
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE, -- the SHA-256 of the secret, which is stored nowhere
    invitation INTEGER NOT NULL, -- the id of a token's invitation; 0 in an invitation
    role TEXT NOT NULL,          -- user, admin or node
    name TEXT NOT NULL,          -- of the user or the node; empty in an invitation for any node
    lasts_s REAL,                -- in an invitation: how long its tokens are valid
    created_at REAL NOT NULL,
    expires_at REAL,
    ended TEXT                   -- used or revoked
);
CREATE INDEX tokens_by_name ON tokens (name);
