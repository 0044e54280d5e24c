-- Brings metrics.db up to date with triga.db, which is attached as `source`. Every change to a job
-- that matters here comes with a new job, a new attempt or an end, so indexes find them all.

CREATE TEMP TABLE IF NOT EXISTS changed_attempts (id INTEGER PRIMARY KEY, job INTEGER);
DELETE FROM changed_attempts;
INSERT INTO changed_attempts
    SELECT id, job FROM source.attempts WHERE id > (SELECT coalesce(max(id), 0) FROM main.attempts)
    UNION
    SELECT id, job FROM source.attempts WHERE ended_at >= (SELECT clock FROM copied);

INSERT OR REPLACE INTO main.attempts
    SELECT a.id, job, first_task, task_count, nodes.name, device,
           nullif(replace(trim(devices, char(10)), char(10), ','), ''),
           nullif(device_milli, 0) / 1000.0, cpu_milli / 1000.0, model, simulated, started_at,
           ended_at, ending, evicted, ended_tasks, predicted_s, run_s, staging_s, load_s, energy_j
    FROM source.attempts AS a JOIN source.nodes ON nodes.id = a.node
    WHERE a.id IN (SELECT id FROM changed_attempts);

INSERT OR REPLACE INTO main.jobs
        (id, user, name, kind, state, reason, shapes, priority, tasks, done, failed, cancelled,
         node, device, model, submitted_at, started_at, ended_at, predicted_s, runtime_s, energy_j,
         simulated)
    SELECT id, user, nullif(name, ''), kind,
           coalesce(state, iif(started_at IS NULL, 'queued', 'running')), reason,
           options, priority, task_count, done, failed, cancelled,
           nullif(node, ''), nullif(device, ''), nullif(model, ''),
           submitted_at, started_at, ended_at,
           predicted_s, runtime_s, nullif(energy_j, 0), simulated_attempts > 0
    FROM source.jobs
    WHERE id IN (SELECT id FROM source.jobs WHERE id > (SELECT coalesce(max(id), 0) FROM main.jobs)
                 UNION ALL
                 SELECT id FROM source.jobs WHERE ended_at >= (SELECT clock FROM copied)
                 UNION ALL
                 SELECT job FROM changed_attempts);

UPDATE copied SET clock = (SELECT clock FROM source.cluster);

-- What retention has deleted goes from here too, once nothing older is left there.
DELETE FROM main.attempts WHERE id < (SELECT min(id) FROM source.attempts);
DELETE FROM main.jobs WHERE id < (SELECT min(id) FROM source.jobs);
