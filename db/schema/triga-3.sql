-- The dispatch policies that were chosen on the running daemon, as a stack. The last one serves.
CREATE TABLE policies (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    origin TEXT NOT NULL,      -- 'built in', 'tuned', or the name of the file
    file TEXT,                 -- the policy file itself
    since REAL NOT NULL
);
