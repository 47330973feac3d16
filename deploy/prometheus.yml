# Scrapes one crawl. Every target's /metrics is served by crawlstream itself:
#   crawlstream dashboard               the whole crawl
#   crawlstream fetch --port 8766       one node
#   crawlstream process --port 8767 ... one node
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - prometheus-alerts.yml

scrape_configs:
  - job_name: crawlstream-dashboard
    # A dashboard that has a token wants it here too.
    # authorization:
    #   credentials_file: /etc/prometheus/crawlstream-token
    static_configs:
      - targets: ["127.0.0.1:8765"]

  - job_name: crawlstream-nodes
    static_configs:
      - targets: ["127.0.0.1:8766", "127.0.0.1:8767"]
