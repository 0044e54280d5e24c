--: types
SELECT type, simulated, total(capacity) AS capacity, total(booked) AS booked,
       sum(utilisation * capacity) / sum(iif(utilisation IS NULL, 0, capacity)) AS utilisation,
       sum(power_w) AS power_w
FROM v_devices AS d JOIN v_nodes AS n ON n.name = d.node
WHERE state NOT IN ('lost', 'disconnected')
GROUP BY type, simulated ORDER BY type != 'cpu', simulated, type;

--: nodes
SELECT count(*) AS count, total(state = 'up') AS up FROM v_nodes;

--: troubles
SELECT name AS node, NULL AS device, state, note FROM v_nodes WHERE state != 'up'
UNION ALL
SELECT node, name, 'unhealthy', fault FROM v_devices WHERE fault IS NOT NULL
LIMIT 6;

--: running
SELECT * FROM v_jobs WHERE state = 'running' ORDER BY id DESC LIMIT 8;

--: waiting
SELECT * FROM (SELECT * FROM v_jobs WHERE position IS NOT NULL AND +state = 'queued'
               ORDER BY position LIMIT 8)
UNION ALL
SELECT * FROM (SELECT * FROM v_jobs WHERE state = 'queued' AND position IS NULL ORDER BY id LIMIT 8)
LIMIT 8;

--: reasons
SELECT reason, count(*) AS jobs FROM v_jobs WHERE state = 'queued' AND reason IS NOT NULL
GROUP BY reason ORDER BY jobs DESC;

--: queue
SELECT at, queued_jobs, running_jobs, done, failed, cancelled
FROM v_queue_samples WHERE period_s = :period AND at BETWEEN :since AND :to ORDER BY at;

--: use
SELECT at, type, simulated, booked / capacity AS booked
FROM v_type_samples WHERE period_s = :period AND at BETWEEN :since AND :to ORDER BY at;

--: waits
SELECT up_to, sum(count) AS count, sum(total) AS total FROM v_histograms
WHERE measure = 'wait_s' AND period_s = :period AND at BETWEEN :since AND :to
GROUP BY up_to ORDER BY up_to;

--: scheduler
SELECT sum(total) FILTER (WHERE measure = 'dispatch_s') /
       sum(count) FILTER (WHERE measure = 'dispatch_s') AS dispatch_s,
       sum(total) FILTER (WHERE measure = 'pass_s') /
       sum(count) FILTER (WHERE measure = 'pass_s') AS pass_s
FROM v_histograms
WHERE measure IN ('dispatch_s', 'pass_s') AND period_s = :period AND at BETWEEN :since AND :to;
