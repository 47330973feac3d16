groups:
  - name: crawlstream
    rules:
      - alert: CrawlstreamTargetDown
        expr: up{job=~"crawlstream.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Without the dashboard, most other alerts are silent."

      - alert: CrawlstreamServerDown
        expr: crawlstream_bottleneck{limit="server"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.crawl }} cannot be read from Redis or Kafka. `crawlstream status` says which, and why."

      - alert: CrawlstreamWorkersMissing
        expr: crawlstream_bottleneck{limit=~"fetchers|processors"} == 1 and ignoring (limit, state) crawlstream_state{state="stalled"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.crawl }} has work and no {{ $labels.limit }}. Start some."

      - alert: CrawlstreamWorkersDying
        expr: crawlstream_dead_workers >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} {{ $labels.kind }}s of {{ $labels.crawl }} died in ten minutes. Check their memory and logs."

      - alert: CrawlstreamProcessorsBehind
        expr: crawlstream_lag_pages > 1000 and crawlstream_lag_pages > 300 * rate(crawlstream_processed_pages_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The processors of {{ $labels.crawl }} are more than five minutes behind. Start more."

      - alert: CrawlstreamManyErrors
        expr: rate(crawlstream_errors_total[10m]) / sum without (outcome) (rate(crawlstream_urls_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most URLs of {{ $labels.crawl }} fail. Check DNS and the network, then sort the hosts by errors."

      - alert: CrawlstreamNodeNotReady
        expr: crawlstream_node_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} at {{ $labels.instance }} is not working. Its /readyz says why."
