-- Run before every page's own script. reader.h describes the form of these files.

-- Time stands still for a cluster whose daemon has stopped, so its pages show it as it last was.
--: cluster
SELECT *, iif(updated_at < :clock - 30, updated_at, :clock) AS now,
       coalesce(updated_at >= :clock - 30, 0) AS is_running
FROM v_cluster;
