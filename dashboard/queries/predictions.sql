--: models
SELECT model, simulated, sum(attempts) AS attempts, sum(within_2x) AS within_2x,
       sum(total_error) AS total_error, sum(total_abs_error) AS total_abs_error
FROM v_prediction_samples WHERE period_s = :period AND at BETWEEN :since AND :to
GROUP BY model, simulated ORDER BY attempts DESC;

--: history
SELECT at, total(within_2x) / sum(attempts) AS within_2x
FROM v_prediction_samples WHERE period_s = :period AND at BETWEEN :since AND :to
GROUP BY at ORDER BY at;

--: ratios
SELECT up_to, sum(count) AS count FROM v_histograms
WHERE measure = 'prediction_ratio' AND period_s = :period AND at BETWEEN :since AND :to
GROUP BY up_to ORDER BY up_to;

--: latest
SELECT job, name, a.device, a.simulated, a.predicted_s, run_s / a.tasks AS actual_s
FROM v_attempts AS a LEFT JOIN v_jobs AS j ON j.id = job
WHERE ending = 'done' AND a.predicted_s > 0 AND a.ended_at BETWEEN :from AND :to
      AND run_s > 0 AND a.tasks > 0
ORDER BY a.ended_at DESC LIMIT 1000;
