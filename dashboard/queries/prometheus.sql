-- Each heading is a metric's name, type and help. A row is a sample: `value`, perhaps a `suffix`
-- for the name, and labels. NULL leaves a sample or a label out. Names and labels are public.

--: triga_up gauge Whether the daemon has written in the last 30 seconds.
SELECT coalesce(updated_at > :now - 30, 0) AS value FROM v_cluster;

--: triga_last_update_timestamp_seconds gauge When the daemon last wrote.
SELECT updated_at AS value FROM v_cluster;

--: triga_info gauge The daemon's version and dispatch policy.
SELECT version, policy, 1 AS value FROM v_cluster;

--: triga_jobs gauge Jobs that have not ended.
SELECT 'queued' AS state, queued_jobs AS value FROM v_cluster
UNION ALL SELECT 'running', running_jobs FROM v_cluster;

--: triga_tasks gauge Tasks that have not ended.
SELECT 'queued' AS state, queued_tasks AS value FROM v_cluster
UNION ALL SELECT 'running', running_tasks FROM v_cluster;

--: triga_waiting_jobs gauge Queued jobs, by their reason for waiting.
SELECT coalesce(reason, 'unknown') AS reason, count(*) AS value FROM v_jobs WHERE state = 'queued'
GROUP BY v_jobs.reason;

--: triga_longest_wait_seconds gauge The age of the oldest queued job.
SELECT coalesce((SELECT max(:now - submitted_at, 0) FROM v_jobs WHERE state = 'queued'
                 ORDER BY id LIMIT 1), 0) AS value;

--: triga_jobs_submitted_total counter Jobs that were submitted.
SELECT total(submitted) AS value FROM v_queue_samples WHERE period_s = 0;

--: triga_jobs_ended_total counter Jobs that have ended.
SELECT 'done' AS state, total(done) AS value FROM v_queue_samples WHERE period_s = 0
UNION ALL SELECT 'failed', total(failed) FROM v_queue_samples WHERE period_s = 0
UNION ALL SELECT 'cancelled', total(cancelled) FROM v_queue_samples WHERE period_s = 0;

--: triga_tasks_ended_total counter Tasks that have ended.
SELECT total(ended_tasks) AS value FROM v_queue_samples WHERE period_s = 0;

-- Every job is a new series, so these two leave out all but the oldest.
--: triga_job_running_seconds gauge How long each of the 100 oldest running jobs has run.
SELECT id, user, name, simulated, max(:now - started_at, 0) AS value FROM v_jobs
WHERE state = 'running' ORDER BY id LIMIT 100;

--: triga_job_progress_ratio gauge The progress that those jobs report.
SELECT id, user, name, simulated, progress AS value FROM v_jobs
WHERE state = 'running' ORDER BY id LIMIT 100;

--: triga_node_up gauge Whether the node is connected.
SELECT name AS node, state NOT IN ('lost', 'disconnected') AS value FROM v_nodes;

--: triga_node_state gauge The node's state, as in triga nodes.
SELECT name AS node, state, 1 AS value FROM v_nodes;

--: triga_device_info gauge The device's model. A node's processors are the device cpu.
SELECT node, name AS device, type, simulated, model, 1 AS value FROM v_devices;

--: triga_device_healthy gauge Whether the device has no fault.
SELECT node, name AS device, type, simulated, fault IS NULL AS value FROM v_devices;

--: triga_device_capacity gauge The number of CPUs, or 1 for another device.
SELECT node, name AS device, type, simulated, capacity AS value FROM v_devices;

--: triga_device_booked gauge How much of that capacity jobs hold.
SELECT node, name AS device, type, simulated, booked AS value FROM v_devices;

--: triga_device_utilisation_ratio gauge How busy the device is.
SELECT node, name AS device, type, simulated, utilisation AS value FROM v_devices;

--: triga_device_memory_bytes gauge The device's memory.
SELECT node, name AS device, type, simulated, memory_bytes AS value FROM v_devices;

--: triga_device_used_memory_bytes gauge The part of it that is in use.
SELECT node, name AS device, type, simulated, used_memory_bytes AS value FROM v_devices;

--: triga_device_power_watts gauge The power that the device draws.
SELECT node, name AS device, type, simulated, power_w AS value FROM v_devices;

--: triga_device_temperature_celsius gauge The device's temperature.
SELECT node, name AS device, type, simulated, temperature_c AS value FROM v_devices;

--: triga_usage_seconds_total counter CPUs or devices that a user has held, times seconds.
SELECT user, type, simulated, used_s AS value FROM v_usage WHERE period_s = 0;

--: triga_energy_joules_total counter The energy of a user's attempts, where it is known.
SELECT user, type, simulated, energy_j AS value FROM v_usage WHERE period_s = 0;

--: triga_predictions_total counter Attempts that were done and had a prediction.
SELECT model, simulated, attempts AS value FROM v_prediction_samples WHERE period_s = 0;

--: triga_predictions_close_total counter Those that were predicted within a factor of two.
SELECT model, simulated, within_2x AS value FROM v_prediction_samples WHERE period_s = 0;

-- A histogram's one row has the parameters of histogram.sql, which gives its samples.

--: triga_wait_seconds histogram From a job's submission to its first start.
SELECT 'wait_s' AS measure, '[0.0625, 1, 8, 64, 512, 4096, 32768, 262144]' AS bounds;

--: triga_scheduling_pass_seconds histogram One scheduling pass, with the rows that it writes.
SELECT 'pass_s' AS measure,
       '[0.000244140625, 0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1]' AS bounds;

--: triga_dispatch_seconds histogram What the daemon takes to decide and commit a start.
SELECT 'dispatch_s' AS measure, '[0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1]' AS bounds;

--: triga_prediction_ratio histogram An attempt's actual time over its predicted one.
SELECT 'prediction_ratio' AS measure, '[0.125, 0.25, 0.5, 1, 2, 4, 8]' AS bounds;
