# For `promtool test rules`. In the first cluster everything is wrong, and in the second nothing.

rule_files: [../../examples/monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="triga"}', values: 0x90}
      - {series: triga_up, values: 0x90}
      - {series: 'triga_node_up{node="a"}', values: 0x90}
      - {series: 'triga_device_healthy{node="a", type="gpu"}', values: 0x90}
      - {series: 'triga_device_temperature_celsius{node="a", type="gpu"}', values: 95x90}
      - {series: 'triga_device_utilisation_ratio{node="a", type="gpu"}', values: 0x90}
      - {series: 'triga_device_booked{node="a", type="gpu"}', values: 1x90}
      - {series: 'triga_waiting_jobs{reason="never_fits"}', values: 1x90}
      - {series: triga_longest_wait_seconds, values: 90000x90}
      - {series: 'triga_jobs_ended_total{state="failed"}', values: 0+2x90}
      - {series: 'triga_jobs_ended_total{state="done"}', values: 0+1x90}
      - {series: 'triga_predictions_total{model="a"}', values: 0+9x90}
      - {series: 'triga_predictions_close_total{model="a"}', values: 0+2x90}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 80m
        exp_samples: [{labels: "{}", value: 10}]

  - interval: 1m
    input_series:
      - {series: 'up{job="triga"}', values: 1x90}
      - {series: triga_up, values: 1x90}
      - {series: 'triga_node_up{node="a"}', values: 1x90}
      - {series: 'triga_device_healthy{node="a", type="gpu"}', values: 1x90}
      - {series: 'triga_device_temperature_celsius{node="a", type="gpu"}', values: 70x90}
      - {series: 'triga_device_utilisation_ratio{node="a", type="gpu"}', values: 0x90}
      - {series: 'triga_device_booked{node="a", type="gpu"}', values: 0x90}
      - {series: 'triga_waiting_jobs{reason="resources"}', values: 1x90}
      - {series: triga_longest_wait_seconds, values: 600x90}
      - {series: 'triga_jobs_ended_total{state="failed"}', values: 0+2x90}
      - {series: 'triga_jobs_ended_total{state="done"}', values: 0+9x90}
      - {series: 'triga_predictions_total{model="a"}', values: 0+9x90}
      - {series: 'triga_predictions_close_total{model="a"}', values: 0+8x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}
