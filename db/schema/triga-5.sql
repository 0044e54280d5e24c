-- Who may use the daemon from other hosts.

-- One row, from when the daemon first listens on TCP. Both are PEM.
CREATE TABLE authority (
    certificate TEXT NOT NULL,
    private_key TEXT NOT NULL
);

-- The number that stands for each invited user in the other tables' `uid`: that of the local
-- account with the same name, if there was one when they first used a token.
CREATE TABLE users (
    uid INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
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
