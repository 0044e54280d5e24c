-- Draining and removing nodes. A removed node keeps its row, for the attempts that name it.

ALTER TABLE nodes ADD COLUMN drained TEXT; -- why, perhaps ''; NULL while it takes work
ALTER TABLE nodes ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX nodes_present ON nodes (id) WHERE NOT removed;
