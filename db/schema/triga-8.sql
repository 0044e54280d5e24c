-- Gangs.

-- A line for each role: its least and most members, how many of the job's options are its own, and
-- whether it is spread. NULL for other jobs.
ALTER TABLE jobs ADD COLUMN roles TEXT;
ALTER TABLE jobs ADD COLUMN cpus_per_sm REAL NOT NULL DEFAULT 0;

-- Where the members of the gang's latest run meet, and whether they have been told.
CREATE TABLE meetings (
    job INTEGER PRIMARY KEY REFERENCES jobs,
    host TEXT,                 -- '' for the daemon's
    port INTEGER NOT NULL,
    is_open INTEGER NOT NULL
);

-- A member whose node has said that it could start at once.
ALTER TABLE attempts ADD COLUMN ready INTEGER NOT NULL DEFAULT 0;
