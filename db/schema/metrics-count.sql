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

WITH seconds AS MATERIALIZED (
    SELECT CAST(ended_at AS INTEGER) AS time, model, simulated, count(*) AS n,
           sum(ratio BETWEEN 0.5 AND 2) AS near, total(log2(ratio)) AS error,
           total(abs(log2(ratio))) AS abs_error
    FROM judged_attempts GROUP BY time, model, simulated)
INSERT INTO prediction_samples
    SELECT period_s, time / width * period_s AS start, model, simulated, sum(n), sum(near),
           total(error), total(abs_error)
    FROM seconds CROSS JOIN kept_periods WHERE time > since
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
-- An attempt counts when it ends, and while it runs whenever the cluster is sampled.

WITH spans AS MATERIALIZED (
    SELECT job, option, device, simulated, sum(energy_j) AS energy_j,
           CAST(coalesce(ended_at, now) AS INTEGER) AS time,
           total(seconds * cpu_milli) / 1000 AS cpu_s,
           total(seconds * device_milli * device_count) / 1000 AS device_s
    FROM (SELECT *, max(coalesce(ended_at, now) - max(started_at, counted_at), 0) AS seconds,
                 1 + length(trim(devices, char(10))) - length(replace(devices, char(10), ''))
                     AS device_count
          FROM instant, copied, source.attempts WHERE id IN (
              SELECT id FROM changed_attempts WHERE has_just_ended
              UNION ALL
              SELECT id FROM instant CROSS JOIN source.attempts
              WHERE is_sampled AND ended_at IS NULL AND NOT superseded))
    GROUP BY job, option, device, simulated, time),
uses (time, user, type, simulated, used_s, energy_j) AS MATERIALIZED (
    SELECT time, user, s.device, simulated, iif(s.device = 'cpu', cpu_s, device_s), s.energy_j
    FROM spans AS s CROSS JOIN source.jobs ON id = job
    UNION ALL
    SELECT time, user, 'cpu', 0, cpu_s, NULL
    FROM spans AS s CROSS JOIN source.jobs ON id = job
    WHERE s.device != 'cpu' AND (
        WITH RECURSIVE shapes (number, rest) AS (
            SELECT 0, options
            UNION ALL
            SELECT number + 1, substr(rest, instr(rest, char(10)) + 1) FROM shapes
            WHERE number < option)
        SELECT rest LIKE 'cpu=%' FROM shapes WHERE number = option))
INSERT INTO main.usage
    SELECT period_s, time / width * period_s AS start, user, type, simulated,
           total(used_s), sum(energy_j)
    FROM uses CROSS JOIN kept_periods WHERE time > since AND period_s IN (0, 3600, 86400)
    GROUP BY period_s, start, user, type, simulated
    ON CONFLICT DO UPDATE SET
        used_s = used_s + excluded.used_s,
        energy_j = coalesce(energy_j + excluded.energy_j, energy_j, excluded.energy_j);

-- Old history is found by the times in queue_samples, so no other table may have one that it lacks.
INSERT OR IGNORE INTO queue_samples (period_s, at)
    SELECT period_s, time / width * period_s
    FROM (SELECT CAST(at AS INTEGER) AS time FROM measures
          UNION SELECT CAST(now AS INTEGER) FROM instant
          UNION SELECT CAST(ended_at AS INTEGER)
                FROM changed_attempts CROSS JOIN main.attempts USING (id))
         CROSS JOIN kept_periods
    WHERE time > since;
DELETE FROM measures;

UPDATE copied SET
    (clock, last_job) = (SELECT clock, last_job FROM source.cluster),
    last_attempt = coalesce((SELECT max(id) FROM source.attempts), last_attempt),
    counted_at = max(counted_at, (SELECT now * is_sampled FROM instant));
