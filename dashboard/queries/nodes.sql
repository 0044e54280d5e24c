-- A page has 100 nodes.

--: count
SELECT count(*) AS count FROM v_nodes WHERE contains(name, :node);

--: nodes
SELECT * FROM v_nodes WHERE contains(name, :node)
ORDER BY name LIMIT 100 OFFSET :skip;

--: devices
SELECT * FROM v_devices
WHERE node IN (SELECT name FROM v_nodes WHERE contains(name, :node)
               ORDER BY name LIMIT 100 OFFSET :skip)
ORDER BY node, type != 'cpu', type, length(name), name;
