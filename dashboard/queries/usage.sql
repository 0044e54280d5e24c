-- Whole days in UTC, counting today, as in `triga usage`.

--: users
SELECT user, type, simulated, sum(used_s) AS used_s, sum(energy_j) AS energy_j
FROM v_usage WHERE period_s = 86400 AND at >= :first_day
GROUP BY user, type, simulated;

--: history
SELECT period_s, at, type, simulated, booked / capacity AS booked, utilisation FROM v_type_samples
WHERE period_s = CASE WHEN :days = 1 THEN 600 WHEN :days <= 30 THEN 3600 ELSE 86400 END
      AND at >= :first_day
ORDER BY at;

--: types
SELECT type, simulated, sum(booked) / sum(capacity) AS booked,
       sum(utilisation * capacity) / sum(iif(utilisation IS NULL, 0, capacity)) AS utilisation
FROM v_type_samples WHERE period_s = iif(:days <= 30, 3600, 86400) AND at >= :first_day
GROUP BY type, simulated ORDER BY type != 'cpu', simulated, type;
