-- What the timeline shows of the same nodes when they have too many attempts. The values are whole
-- percentages, which SQLite turns into text far faster than fractions.

--: strips
SELECT node, device,
       group_concat(at || ' ' || CAST(100 * booked / capacity + 0.5 AS INTEGER)) AS points
FROM v_device_samples
WHERE node IN (SELECT name FROM v_nodes WHERE contains(name, :node)
               ORDER BY name LIMIT 12 OFFSET :skip)
      AND period_s = :period AND at BETWEEN :since AND :to
GROUP BY node, device;
