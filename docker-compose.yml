# A team server. See docs/team-server.md.
name: pellucid

x-pellucid: &pellucid
  build: .
  image: pellucid:local
  init: true
  restart: unless-stopped
  environment:
    PELLUCID_DATABASE_URL: postgresql://pellucid:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/pellucid
    PELLUCID_BROKER_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis/0
    PELLUCID_FILES_URL: ${PELLUCID_FILES_URL:-/data/files}
    PELLUCID_ALLOWED_HOSTS: ${PELLUCID_ALLOWED_HOSTS:-}
    PELLUCID_IMPORT_ROOTS: /import
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ENDPOINT_URL:
  volumes:
    - home:/data/home
    - files:/data/files
    - models:/data/models
    - backups:/data/backups
    - ${PELLUCID_IMPORT_FOLDER:-import}:/import:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *pellucid
  healthcheck:
    test: [CMD, pellucid, doctor, --worker]
    interval: 30s
    timeout: 20s
    start_period: 90s

services:
  dashboard:
    <<: *pellucid
    command: [up, --host, 0.0.0.0, --port, "8501", --no-workers]
    ports:
      - ${PELLUCID_PUBLISH:-127.0.0.1:8501}:8501
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/healthz')"]
      interval: 30s
      timeout: 10s
      start_period: 60s

  training-worker:
    <<: *worker
    command: [worker, --queue, batch]

  explanation-worker:
    <<: *worker
    command: [worker, --queue, interactive]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: [worker, --queue, batch, --device, cuda]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: pellucid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, pellucid]
      interval: 5s
      retries: 12

  # Jobs live in PostgreSQL, so Redis keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  home:
  files:
  models:
  backups:
  import:
  postgres:
