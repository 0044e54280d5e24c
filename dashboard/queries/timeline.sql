-- A page has 12 nodes. The 1,501st attempt tells it that there are too many to draw.

--: nodes
SELECT count(*) AS count FROM v_nodes WHERE contains(name, :node);

--: devices
SELECT node, name, type, model, simulated FROM v_devices
WHERE node IN (SELECT name FROM v_nodes WHERE contains(name, :node)
               ORDER BY name LIMIT 12 OFFSET :skip)
ORDER BY node, type != 'cpu', type, length(name), name;

--: attempts
WITH page AS (SELECT name FROM v_nodes WHERE contains(name, :node)
              ORDER BY name LIMIT 12 OFFSET :skip),
     shown AS (SELECT id FROM v_attempts
               WHERE node IN page AND ended_at IS NULL AND started_at < :to
               UNION ALL
               SELECT id FROM v_attempts
               WHERE node IN page AND ended_at > :from AND started_at < :to
               LIMIT 1501)
SELECT job, name, user, a.node, devices, a.started_at, a.ended_at, ending
FROM v_attempts AS a LEFT JOIN v_jobs AS j ON j.id = job
WHERE a.id IN shown ORDER BY a.id;
