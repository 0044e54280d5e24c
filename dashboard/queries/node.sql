--: node
SELECT * FROM v_nodes WHERE name = :node;

--: devices
SELECT * FROM v_devices WHERE node = :node ORDER BY type != 'cpu', type, length(name), name;

--: running
SELECT * FROM v_jobs
WHERE id IN (SELECT job FROM v_attempts WHERE node = :node AND ended_at IS NULL)
ORDER BY id DESC LIMIT 50;

-- Each series is one text of "TIME VALUE" pairs, which is far quicker to send than a row for each.
--: history
SELECT device, simulated,
       group_concat(at || ' ' || round(booked / capacity, 3)) AS booked,
       group_concat(at || ' ' || round(utilisation, 3)) AS utilisation,
       group_concat(at || ' ' || round(used_memory_bytes / 1073741824.0, 4)) AS used_memory_gib,
       group_concat(at || ' ' || round(power_w, 2)) AS power_w,
       group_concat(at || ' ' || round(temperature_c, 1)) AS temperature_c
FROM v_device_samples WHERE node = :node AND period_s = :period AND at BETWEEN :since AND :to
GROUP BY device;
