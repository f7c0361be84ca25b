# A cluster on one machine. docs/compose.md explains the variables.
#
#   docker compose up --build --scale worker=4 --exit-code-from collector collector
#   docker compose --profile monitor down

x-sichuan: &sichuan
  build:
    context: .
    args:
      PYTHON_IMAGE: ${SICHUAN_PYTHON_IMAGE:-python:3.13-slim}
  init: true
  environment:
    SICHUAN_BROKER: redis://redis:6379
    SICHUAN_INPUT: ${SICHUAN_INPUT:-./examples/sample}
    SICHUAN_LOG_FORMAT: ${SICHUAN_LOG_FORMAT:-text}
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: ["CMD", "sichuan", "status"]
    interval: 20s
    timeout: 15s

services:
  redis:
    image: ${SICHUAN_REDIS_IMAGE:-redis:8}
    user: redis
    # Redis holds nothing that a job needs to resume, and is not published to the host.
    command: ["redis-server", "--save", "", "--protected-mode", "no"]
    restart: on-failure
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 15

  producer:
    <<: *sichuan
    user: root # only until as-owner drops it
    entrypoint: ["with-input", "sichuan"]
    command: produce /input --job compose --tell-collector ${SICHUAN_PRODUCE_FLAGS:-}
    volumes:
      - ${SICHUAN_INPUT:-./examples/sample}:/mnt/input:ro
      # For the settings, layouts and table logs that stand beside the input or above it.
      - ${SICHUAN_INPUT:-./examples/sample}/..:/mnt/above:ro
      - .:/mnt/project:ro

  worker:
    <<: *sichuan
    user: root # only until as-owner drops it
    entrypoint: ["with-input", "sichuan"]
    # One process, so that --scale counts processes. A later --workers outranks this one.
    command: worker --workers 1 --read-from /input --events --wait 0 ${SICHUAN_WORKER_FLAGS:-}
    volumes:
      - ${SICHUAN_INPUT:-./examples/sample}:/mnt/input:ro
    restart: on-failure
    healthcheck:
      test: ["CMD-SHELL", "sichuan status --json | grep -q \"$$(cat /etc/hostname)-\""]
      interval: 20s
      timeout: 15s

  collector:
    <<: *sichuan
    user: root # only until as-owner drops it
    entrypoint: ["as-owner", "/output", "sichuan"]
    command: collect --job compose -o /output ${SICHUAN_COLLECT_FLAGS:-}
    volumes:
      - ${SICHUAN_OUTPUT:-./out}:/output
      - ./docker-compose.yml:/compose.yml:ro # its owner gets a folder that Docker made
    # So `up collector` starts them all, and is not ended by the exit of any other container.
    depends_on:
      redis:
        condition: service_healthy
      producer:
        condition: service_started
      worker:
        condition: service_started

  flower:
    <<: *sichuan
    profiles: ["monitor"]
    entrypoint: ["celery", "-A", "sichuan.worker", "flower"]
    restart: on-failure
    ports:
      - 127.0.0.1:${SICHUAN_FLOWER_PORT:-5555}:5555

  metrics:
    <<: *sichuan
    profiles: ["monitor"]
    command: status --metrics-port 9464 --metrics-host 0.0.0.0
    restart: on-failure
    ports:
      - 127.0.0.1:${SICHUAN_METRICS_PORT:-9464}:9464
