# A server with TLS and tokens, and a Prometheus that watches it. Both are published on loopback.
#   deploy/make_secrets.sh deploy/compose/secrets
#   docker compose -f deploy/compose/compose.yaml up --detach
name: beliefnet

services:
  beliefnet:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    image: beliefnet
    command:
      - --data-dir=/data
      - --tls-cert=/run/secrets/server.pem
      - --tls-key=/run/secrets/server.key
      - --read-tokens=/run/secrets/read-token
      - --write-tokens=/run/secrets/write-token
      - --metrics-listen=0.0.0.0:9464
      - --public-metrics
    secrets: [server.pem, server.key, read-token, write-token]
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["models:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 1m

  prometheus:
    image: docker.io/prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

secrets:
  server.pem: {file: secrets/server.pem}
  server.key: {file: secrets/server.key}
  read-token: {file: secrets/read-token}
  write-token: {file: secrets/write-token}

volumes:
  models:
  metrics:
