# Petri on one Docker host; docs/operating.md has the steps. The executor's only
# network is the one that NATS is on, and that has no way out.
name: petri

x-petri: &petri
  image: petri
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: ${PETRI_IMAGE_TARGET:-python}
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: petri
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, petri]
      interval: 2s
      retries: 60

  nats:
    image: nats:2.15-alpine
    restart: unless-stopped
    command: [--config, /etc/petri/single.conf]
    environment:
      NATS_DISPATCHER_PASSWORD: ${NATS_DISPATCHER_PASSWORD:?set it in deploy/.env}
      NATS_EXECUTOR_PASSWORD: ${NATS_EXECUTOR_PASSWORD:?set it in deploy/.env}
    volumes: ["./nats:/etc/petri:ro"]
    networks: [queue, sandbox]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 60

  dispatcher:
    <<: *petri
    command: [dispatcher]
    environment:
      PETRI_POSTGRES: postgres://petri:${POSTGRES_PASSWORD}@postgres/petri
      PETRI_NATS: nats://nats:4222
      PETRI_NATS_USER: dispatcher
      PETRI_NATS_PASSWORD: ${NATS_DISPATCHER_PASSWORD}
    ports: ["127.0.0.1:7387:7387"]
    networks: [default, database, queue]
    depends_on:
      postgres: {condition: service_healthy}
      nats: {condition: service_healthy}

  executor:
    <<: *petri
    command: [executor]
    environment:
      PETRI_NATS: nats://nats:4222
      PETRI_NATS_USER: executor
      PETRI_NATS_PASSWORD: ${NATS_EXECUTOR_PASSWORD}
    networks: [sandbox]
    depends_on:
      nats: {condition: service_healthy}

networks:
  database: {internal: true}
  queue: {internal: true}
  sandbox: {internal: true}

volumes:
  postgres:
