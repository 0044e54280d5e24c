-- What the connection that writes metrics.db works with. triga.db is attached as `source`.

CREATE TEMP TABLE instant (now REAL NOT NULL, is_sampled INTEGER NOT NULL);
INSERT INTO instant VALUES (0, 0);

CREATE TEMP TABLE touched (job INTEGER PRIMARY KEY);
CREATE TEMP TABLE swept (job INTEGER PRIMARY KEY);

-- How each row that is being copied differs from its last copy. History is counted from these, so
-- it counts everything once, whenever the daemon dies.
CREATE TEMP TABLE changed_attempts (id INTEGER PRIMARY KEY, job INTEGER, has_just_ended INTEGER);
CREATE TEMP TABLE changed_jobs (
    id INTEGER PRIMARY KEY,
    state TEXT,
    old_state TEXT,            -- NULL if there is no copy
    old_ended_tasks INTEGER,
    old_open_tasks INTEGER,
    had_started INTEGER
);

CREATE TEMP TABLE measures (measure TEXT, at REAL, value REAL, count INTEGER);

CREATE TEMP TABLE bucketing (measure TEXT PRIMARY KEY, per_doubling REAL, least REAL);
INSERT INTO bucketing VALUES
    ('wait_s', 1, 1.0 / 1024),
    ('pass_s', 4, 1.0 / 16384),
    ('dispatch_s', 1, 1.0 / 65536),
    ('prediction_ratio', 2, 1.0 / 1024);

CREATE TEMP VIEW judged_attempts AS
    SELECT ended_at, model, simulated, run_s / tasks / predicted_s AS ratio
    FROM changed_attempts AS c CROSS JOIN main.attempts AS a
    WHERE a.id = c.id AND has_just_ended AND ending = 'done' AND ratio > 0;

-- An attempt that is being stopped holds no task any more.
CREATE TEMP VIEW running_attempts AS
    SELECT id, job FROM source.attempts INDEXED BY attempts_by_end
    WHERE ended_at IS NULL AND NOT stopping;

-- Joined to what happened at a time T after `since`, this gives the rows of history that count it:
-- those with `at` = CAST(T AS INTEGER) / width * period_s.
CREATE TEMP VIEW kept_periods AS
    SELECT period_s, max(period_s, 1) AS width, coalesce(now - kept_s, 0) AS since
    FROM periods, instant;

-- An earlier daemon may have died before it told of a change to these.
INSERT OR IGNORE INTO touched
    SELECT id FROM main.jobs WHERE state = 'running'
    UNION ALL
    SELECT j.id FROM source.jobs AS j LEFT JOIN main.jobs AS old USING (id)
    WHERE j.ended_at IS NULL AND ('queued', j.priority, j.done, j.failed, j.cancelled) IS NOT
                                 (old.state, old.priority, old.done, old.failed, old.cancelled);
