# Add these two parts to your own prometheus.yml.

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: triga
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:7466"]
    # For a dashboard with a token, name a copy of its file that Prometheus can read:
    # authorization:
    #   credentials_file: /etc/prometheus/triga-token
