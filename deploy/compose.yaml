# docker compose -f deploy/compose.yaml run --rm --build cli seed https://example.com/
# docker compose -f deploy/compose.yaml up --detach --scale fetcher=4
name: crawlstream

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment: &environment
    CRAWLSTREAM_REDIS: redis://redis:6379
    CRAWLSTREAM_KAFKA: kafka:9092
    CRAWLSTREAM_NAME: ${CRAWLSTREAM_NAME:-default}
  depends_on:
    redis: { condition: service_healthy }
    kafka: { condition: service_healthy }
  init: true
  # A node exits while its crawl is not yet seeded.
  restart: unless-stopped
  stop_grace_period: 20s

services:
  redis:
    image: redis:8.8
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 60

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, nc, -z, localhost, "9092"]
      interval: 2s
      retries: 60

  # No names or published ports, so both can be scaled.
  fetcher:
    <<: *node
    command: [fetch]

  processor:
    <<: *node
    command: [process, --out, /corpus]
    volumes: [corpus:/corpus]

  # CRAWLSTREAM_TOKEN=... docker compose -f deploy/compose.yaml up --detach dashboard
  dashboard:
    <<: *node
    profiles: [dashboard]
    command: [dashboard, --bind, 0.0.0.0, --port, "8080"]
    environment:
      <<: *environment
      CRAWLSTREAM_TOKEN: ${CRAWLSTREAM_TOKEN:-}
    ports: ["127.0.0.1:8080:8080"]

  cli:
    <<: *node
    profiles: [cli]
    restart: "no"
    volumes: [corpus:/corpus]

volumes:
  redis:
  kafka:
  corpus:
