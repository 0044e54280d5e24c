--: job
SELECT * FROM v_jobs WHERE id = :id;

--: attempt_count
SELECT count(*) AS count FROM v_attempts WHERE job = :id;

--: attempts
SELECT * FROM v_attempts WHERE job = :id ORDER BY id DESC LIMIT 50 OFFSET :skip;

-- A page has the curves of 8 tasks; the 9th is where the next one starts.
--: tasks
SELECT DISTINCT task FROM v_job_values WHERE job = :id AND task >= :task ORDER BY task LIMIT 9;

--: curves
SELECT task, name, group_concat(step || ' ' || value) AS points FROM v_job_values
WHERE job = :id AND task IN (SELECT DISTINCT task FROM v_job_values
                             WHERE job = :id AND task >= :task ORDER BY task LIMIT 8)
GROUP BY task, name;
