-- Run after cluster.sql, whose `now` it needs. Its columns are parameters of every page's script.

-- The finest history that reaches back far enough, and has no more than :points in the range.
--: window
WITH span (start, finish) AS (SELECT coalesce(:to, :now) - :range, coalesce(:to, :now))
SELECT start AS "from", finish AS "to", period_s AS period,
       CAST(start / period_s AS INTEGER) * period_s AS since,
       CAST(:now / 86400 + 1 - :days AS INTEGER) * 86400 AS first_day
FROM v_periods, span
WHERE period_s * :points >= :range AND kept_s >= :now - start
      OR period_s = (SELECT max(period_s) FROM v_periods)
ORDER BY period_s LIMIT 1;
