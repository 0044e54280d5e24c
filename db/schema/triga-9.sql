-- Sharing a cluster.

ALTER TABLE jobs ADD COLUMN most_running INTEGER NOT NULL DEFAULT 0; -- 0 for any number
ALTER TABLE jobs ADD COLUMN held_by_admin INTEGER NOT NULL DEFAULT 0;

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

CREATE TABLE reservations (
    node INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    until REAL NOT NULL
);
