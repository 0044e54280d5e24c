-- The samples of one of prometheus.sql's histograms. Each of its bounds must also be the end of a
-- stored bucket, but for rounding.

--: samples
WITH buckets AS (SELECT * FROM v_histograms WHERE measure = :measure AND period_s = 0)
SELECT '_bucket' AS suffix, CAST(bound.value AS TEXT) AS le,
       (SELECT total(count) FROM buckets WHERE up_to <= bound.value * 1.001) AS value
FROM json_each(:bounds) AS bound
UNION ALL SELECT '_bucket', '+Inf', total(count) FROM buckets
UNION ALL SELECT '_sum', NULL, total(total) FROM buckets
UNION ALL SELECT '_count', NULL, total(count) FROM buckets;
