-- Brings the jobs and attempts of metrics.db up to date with triga.db. Indexes find what is new,
-- what runs and what has ended; the daemon lists any other change in `touched`.

DELETE FROM changed_attempts;
INSERT INTO changed_attempts
    SELECT a.id, a.job, a.ended_at IS NOT NULL AND old.ended_at IS NULL
    FROM source.attempts AS a LEFT JOIN main.attempts AS old ON old.id = a.id
    WHERE a.id IN (
        SELECT id FROM source.attempts WHERE id > (SELECT last_attempt FROM copied)
        UNION ALL
        SELECT id FROM source.attempts WHERE ended_at >= (SELECT clock FROM copied)
        UNION ALL
        SELECT id FROM source.attempts WHERE ended_at IS NULL AND (stopping OR evicted NOT NULL));

UPDATE copied SET attempt_count = attempt_count + (
    SELECT count(*) FROM changed_attempts WHERE id > last_attempt);

INSERT OR REPLACE INTO main.attempts
    SELECT a.id, job, first_task, task_count, nodes.name, device,
           nullif(replace(trim(devices, char(10)), char(10), ','), ''),
           nullif(device_milli, 0) / 1000.0, cpu_milli / 1000.0, model, simulated, started_at,
           ended_at, ending, evicted, ended_tasks, predicted_s, run_s, staging_s, load_s, energy_j
    FROM source.attempts AS a JOIN source.nodes ON nodes.id = a.node
    WHERE a.id IN (SELECT id FROM changed_attempts);

DELETE FROM changed_jobs;
INSERT INTO changed_jobs
    SELECT j.id,
           coalesce(j.state, iif(j.id IN (SELECT job FROM running_attempts), 'running', 'queued')),
           old.state, coalesce(old.done + old.failed + old.cancelled, 0),
           coalesce(old.tasks - old.done - old.failed - old.cancelled, 0), old.started_at NOT NULL
    FROM source.jobs AS j LEFT JOIN main.jobs AS old ON old.id = j.id
    WHERE (old.id NOT NULL OR NOT j.expired & 4) AND j.id IN (
        SELECT id FROM source.jobs WHERE id > (SELECT last_job FROM copied)
        UNION ALL
        SELECT id FROM source.jobs WHERE ended_at >= (SELECT clock FROM copied)
        UNION ALL
        SELECT job FROM changed_attempts
        UNION ALL
        SELECT job FROM touched
        UNION ALL
        SELECT job FROM running_attempts CROSS JOIN source.jobs AS new ON new.id = job
                                         CROSS JOIN main.jobs AS old ON old.id = job
        WHERE new.done + new.failed != old.done + old.failed);
DELETE FROM touched;

-- What the daemon has said of a job's wait or its progress holds until its state changes.
INSERT INTO main.jobs
        (id, user, name, kind, state, reason, shapes, priority, tasks, done, failed, cancelled,
         node, device, model, submitted_at, started_at, ended_at, predicted_s, runtime_s, energy_j,
         simulated)
    SELECT j.id, user, nullif(name, ''), kind, c.state, reason,
           options, priority, task_count, done, failed, cancelled,
           nullif(node, ''), nullif(device, ''), nullif(model, ''),
           submitted_at, started_at, ended_at,
           predicted_s, runtime_s, nullif(energy_j, 0), simulated_attempts > 0
    FROM changed_jobs AS c CROSS JOIN source.jobs AS j WHERE j.id = c.id
    ON CONFLICT DO UPDATE SET
        (state, priority, done, failed, cancelled, node, device, model, started_at, ended_at,
         runtime_s, energy_j, simulated) =
        (excluded.state, excluded.priority, excluded.done, excluded.failed, excluded.cancelled,
         excluded.node, excluded.device, excluded.model, excluded.started_at, excluded.ended_at,
         excluded.runtime_s, excluded.energy_j, excluded.simulated),
        predicted_s = coalesce(excluded.predicted_s, iif(state = excluded.state, predicted_s, NULL)),
        reason = coalesce(excluded.reason, iif(state = excluded.state, reason, NULL)),
        explanation = iif(state = excluded.state, explanation, NULL),
        position = iif(state = excluded.state, position, NULL),
        expected_start_at = iif(state = excluded.state, expected_start_at, NULL),
        progress = iif(state = excluded.state, progress, NULL),
        expected_end_at = iif(state = excluded.state, expected_end_at, NULL);

UPDATE main.cluster SET (queued_jobs, running_jobs, queued_tasks, running_tasks) = (
    SELECT queued_jobs + total(c.state = 'queued') - total(old_state = 'queued'),
           running_jobs + total(c.state = 'running') - total(old_state = 'running'),
           queued_tasks + running_tasks - (SELECT count(*) FROM running_attempts)
               + total(tasks - done - failed - cancelled - old_open_tasks),
           (SELECT count(*) FROM running_attempts)
    FROM changed_jobs AS c CROSS JOIN main.jobs AS j ON j.id = c.id);
