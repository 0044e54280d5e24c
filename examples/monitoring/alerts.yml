# Example rules for Prometheus. The thresholds are a start; fit them to your cluster.

groups:
  - name: triga
    rules:
      - alert: TrigaDashboardDown
        expr: up{job="triga"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: triga-dashboard does not answer, so the other rules see nothing.

      - alert: TrigaDaemonDown
        expr: triga_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: trigad has stopped writing its metrics. If it is down, no job starts.

      - alert: TrigaNodeDown
        expr: triga_node_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node }} is not connected.

      - alert: TrigaDeviceUnhealthy
        expr: triga_device_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.node }} has a fault; see triga nodes."

      - alert: TrigaDeviceHot
        expr: triga_device_temperature_celsius > 90
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.node }} is at {{ $value }} °C."

      - alert: TrigaGpuBookedButIdle
        expr: triga_device_utilisation_ratio{type="gpu"} < 0.05 and triga_device_booked > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: A job holds {{ $labels.device }} of {{ $labels.node }} and does not use it.

      - alert: TrigaJobsFitNowhere
        expr: triga_waiting_jobs{reason="never_fits"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} jobs ask for something that no node has."

      - alert: TrigaLongWait
        expr: triga_longest_wait_seconds > 24 * 3600
        labels: {severity: info}
        annotations:
          summary: A job has waited for {{ $value | humanizeDuration }}; see triga why.

      - alert: TrigaManyFailures
        expr: >
          increase(triga_jobs_ended_total{state="failed"}[1h]) > 10
          and ignoring (state) increase(triga_jobs_ended_total{state="failed"}[1h])
            > ignoring (state) increase(triga_jobs_ended_total{state="done"}[1h])
        labels: {severity: warning}
        annotations:
          summary: More jobs have failed than succeeded in the last hour.

      - alert: TrigaPredictionsPoor
        expr: >
          increase(triga_predictions_close_total[6h]) / increase(triga_predictions_total[6h]) < 0.5
          and increase(triga_predictions_total[6h]) > 100
        labels: {severity: info}
        annotations:
          summary: Most run times on {{ $labels.model }} are predicted worse than within 2x.
