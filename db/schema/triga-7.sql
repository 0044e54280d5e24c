-- Preemption and checkpoints.

ALTER TABLE jobs ADD COLUMN checkpoints INTEGER NOT NULL DEFAULT 0;

ALTER TABLE attempts ADD COLUMN evicted TEXT; -- why; NULL if it was not
ALTER TABLE attempts ADD COLUMN evicted_for INTEGER; -- the job that it made room for, or its own
ALTER TABLE attempts ADD COLUMN evicted_at REAL;
ALTER TABLE attempts ADD COLUMN saved_s REAL NOT NULL DEFAULT 0;  -- its running, by its checkpoint
ALTER TABLE attempts ADD COLUMN stop_s REAL NOT NULL DEFAULT 0;   -- these three: what a move cost
ALTER TABLE attempts ADD COLUMN lost_s REAL NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN resume_s REAL NOT NULL DEFAULT 0;

-- What a task's checkpoint holds of its attempts up to `attempt`: the seconds that they ran, and the
-- seconds that the same work would take on one kind of device.
ALTER TABLE retries ADD COLUMN evictions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE retries ADD COLUMN ran_s REAL NOT NULL DEFAULT 0;
ALTER TABLE retries ADD COLUMN work_s REAL NOT NULL DEFAULT 0;
ALTER TABLE retries ADD COLUMN work_on INTEGER NOT NULL DEFAULT 0;

-- The latest checkpoint of each task of an unfinished job.
CREATE TABLE checkpoints (
    job INTEGER NOT NULL REFERENCES jobs,
    task INTEGER NOT NULL,
    manifest TEXT NOT NULL,    -- the digest of a stored Manifest
    size_bytes INTEGER NOT NULL,
    saved_at REAL NOT NULL,
    PRIMARY KEY (job, task)
) WITHOUT ROWID;
