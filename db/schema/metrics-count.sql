-- Adds what metrics-copy.sql has just found to the history. Each event counts at its own time, so a
-- file that is made anew gets back what triga.db still knows.

WITH changes AS MATERIALIZED (
    SELECT j.*, old_state, old_ended_tasks FROM changed_jobs AS c CROSS JOIN main.jobs AS j
    WHERE j.id = c.id),
events (time, submitted, ending, ended_tasks) AS (
    SELECT submitted_at, 1, NULL, 0 FROM changes WHERE old_state IS NULL
    UNION ALL
    SELECT coalesce(ended_at, now), 0, nullif(state, old_state),
           max(done + failed + cancelled - old_ended_tasks, 0)
    FROM changes, instant)
INSERT INTO queue_samples (period_s, at, submitted, done, failed, cancelled, ended_tasks)
    SELECT period_s, CAST(time AS INTEGER) / width * period_s AS start, sum(submitted),
           sum(ending IS 'done'), sum(ending IS 'failed'), sum(ending IS 'cancelled'),
           sum(ended_tasks)
    FROM events CROSS JOIN kept_periods WHERE time > since GROUP BY period_s, start
    ON CONFLICT DO UPDATE SET
        submitted = submitted + excluded.submitted,
        done = done + excluded.done,
        failed = failed + excluded.failed,
        cancelled = cancelled + excluded.cancelled,
        ended_tasks = ended_tasks + excluded.ended_tasks;

-- Waits and predictions

INSERT INTO measures
    SELECT 'wait_s', started_at, started_at - submitted_at, 1
    FROM changed_jobs AS c CROSS JOIN main.jobs AS j
    WHERE j.id = c.id AND started_at NOT NULL AND NOT had_started;

INSERT INTO measures
    SELECT 'prediction_ratio', ended_at, ratio, 1 FROM judged_attempts;

INSERT INTO prediction_samples
    SELECT period_s, CAST(ended_at AS INTEGER) / width * period_s AS start, model, simulated,
           count(*), sum(ratio BETWEEN 0.5 AND 2), total(log2(ratio)), total(abs(log2(ratio)))
    FROM judged_attempts CROSS JOIN kept_periods WHERE ended_at > since
    GROUP BY period_s, start, model, simulated
    ON CONFLICT DO UPDATE SET
        attempts = attempts + excluded.attempts,
        within_2x = within_2x + excluded.within_2x,
        total_error = total_error + excluded.total_error,
        total_abs_error = total_abs_error + excluded.total_abs_error;

WITH bucketed AS MATERIALIZED (
    SELECT measure, CAST(at AS INTEGER) AS time, sum(count) AS n, total(value * count) AS summed,
           pow(2, ceil(per_doubling * log2(max(value, least))) / per_doubling) AS bound
    FROM measures NATURAL JOIN bucketing GROUP BY measure, time, bound)
INSERT INTO histograms
    SELECT measure, period_s, time / width * period_s AS start, bound, sum(n), total(summed)
    FROM bucketed CROSS JOIN kept_periods WHERE time > since
    GROUP BY measure, period_s, start, bound
    ON CONFLICT DO UPDATE SET count = count + excluded.count, total = total + excluded.total;

-- Usage. As in `triga usage`, the CPUs that come with a device count only if the job named them.

WITH spans AS MATERIALIZED (
    SELECT user, a.device, simulated, a.energy_j, coalesce(a.ended_at, now) AS time,
           max(coalesce(a.ended_at, now) - max(a.started_at, counted_at), 0) AS seconds,
           (SELECT share * (1 + length(devices) - length(replace(devices, ',', '')))
            FROM main.attempts WHERE id = a.id) AS held,
           cpu_milli / 1000.0 AS cpus,
           a.device != 'cpu' AND (
               WITH RECURSIVE shapes (number, rest) AS (
                   SELECT 0, options
                   UNION ALL
                   SELECT number + 1, substr(rest, instr(rest, char(10)) + 1) FROM shapes
                   WHERE number < option)
               SELECT rest LIKE 'cpu=%' FROM shapes WHERE number = option) AS names_cpus
    FROM instant, copied, source.attempts AS a CROSS JOIN source.jobs AS j
    WHERE j.id = a.job AND a.id IN (
        SELECT id FROM changed_attempts WHERE has_just_ended
        UNION ALL
        SELECT id FROM source.attempts WHERE ended_at IS NULL AND NOT superseded)),
uses (time, user, type, simulated, used_s, energy_j) AS (
    SELECT time, user, device, simulated, iif(device = 'cpu', cpus, held) * seconds, energy_j
    FROM spans
    UNION ALL
    SELECT time, user, 'cpu', 0, cpus * seconds, NULL FROM spans WHERE names_cpus)
INSERT INTO main.usage
    SELECT period_s, CAST(time AS INTEGER) / width * period_s AS start, user, type, simulated,
           total(used_s), sum(energy_j)
    FROM uses CROSS JOIN kept_periods WHERE time > since AND period_s IN (0, 3600, 86400)
    GROUP BY period_s, start, user, type, simulated
    ON CONFLICT DO UPDATE SET
        used_s = used_s + excluded.used_s,
        energy_j = coalesce(energy_j + excluded.energy_j, energy_j, excluded.energy_j);

-- Old history is found by the times in queue_samples, so no other table may have one that it lacks.
INSERT OR IGNORE INTO queue_samples (period_s, at)
    SELECT DISTINCT period_s, CAST(at AS INTEGER) / width * period_s
    FROM (SELECT at FROM measures
          UNION ALL SELECT now FROM instant
          UNION ALL SELECT ended_at FROM changed_attempts CROSS JOIN main.attempts USING (id))
         CROSS JOIN kept_periods
    WHERE at > since;
DELETE FROM measures;

UPDATE copied SET
    (clock, last_job) = (SELECT clock, last_job FROM source.cluster),
    last_attempt = coalesce((SELECT max(id) FROM source.attempts), last_attempt),
    counted_at = max(counted_at, (SELECT now FROM instant));
