-- A page has 50 jobs; the 51st tells it that there are more.

-- Naming every state lets SQLite take the newest of each from an index, with or without a user.
--: jobs
SELECT * FROM v_jobs WHERE id IN (
    SELECT id FROM v_jobs
    WHERE state IN (SELECT *
                    FROM (VALUES ('queued'), ('running'), ('done'), ('failed'), ('cancelled'))
                    WHERE column1 = :state -- if state
                   )
        AND id < :before -- if before
        AND user = :user -- if user
        AND contains(name, :q) -- if q
    ORDER BY id DESC LIMIT 51)
ORDER BY id DESC;

--: numbered
SELECT * FROM v_jobs WHERE id = :q;

-- Steps from each name to the next, rather than read all their jobs.
--: users
WITH RECURSIVE names (name) AS (
    SELECT min(user) FROM v_jobs
    UNION ALL
    SELECT (SELECT min(user) FROM v_jobs WHERE user > names.name) FROM names WHERE name IS NOT NULL)
SELECT name FROM names WHERE name IS NOT NULL LIMIT 2000;
