-- Holds, retention and backups.

ALTER TABLE jobs ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_held ON jobs (id) WHERE held AND ended_at IS NULL;

-- What retention has taken, as a sum: 1 its log, 2 its files, 4 the job itself. With 4 the row is
-- hidden from users, and lasts only as long as the cost model needs the job's attempts.
ALTER TABLE jobs ADD COLUMN expired INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_expired ON jobs (ended_at) WHERE expired & 4;
CREATE INDEX parents_by_parent ON parents (parent);

-- When the clock last moved by over a day between two commits, which may mean that it is wrong.
ALTER TABLE cluster ADD COLUMN leapt_at REAL NOT NULL DEFAULT 0;

-- These times are on the wall clock.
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
