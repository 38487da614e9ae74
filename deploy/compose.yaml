# POSTGRES_PASSWORD=... DOCUMENTS=/path/to/documents docker compose -f deploy/compose.yaml up --build
name: groundkit

x-environment: &environment
  DAGSTER_POSTGRES_URL: postgresql+psycopg2://dagster:${POSTGRES_PASSWORD:?set it, in letters and digits}@postgres/dagster
  GROUNDKIT_BROKER_URL: redis://redis:6379/0
  GROUNDKIT_FILE_STORE: /parcels

x-groundkit: &groundkit
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment: *environment
  init: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

# These share the collection, so they must run on one host: its locks are file locks.
x-keeper: &keeper
  <<: *groundkit
  environment:
    <<: *environment
    GROUNDKIT_SETTINGS: /settings/groundkit.toml
    HF_HOME: /data/models
    TIKTOKEN_CACHE_DIR: /data/tiktoken
    OPENAI_API_KEY:
  volumes:
    - data:/data
    - parcels:/parcels
    - ./groundkit.toml:/settings/groundkit.toml:ro
    - ${DOCUMENTS:?set it to the folder to ingest}:/documents:ro

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U dagster
      interval: 5s

  redis:
    image: redis:8
    restart: unless-stopped
    command: redis-server --appendonly yes
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping
      interval: 5s

  # It evaluates the sensors, and each run is a process of it.
  code:
    <<: *keeper
    command: dagster code-server start -h 0.0.0.0 -p 4000 -m groundkit_dagster.definitions

  # Dagster's UI has no login.
  webserver:
    <<: *groundkit
    command: dagster-webserver -h 0.0.0.0 -p 3000 --grpc-host code --grpc-port 4000
    ports:
      - 127.0.0.1:3000:3000

  daemon:
    <<: *groundkit
    command: dagster-daemon run --grpc-host code --grpc-port 4000

  collection:
    <<: *keeper
    command: celery -A groundkit_dagster.worker worker -Q groundkit-collection -c 3

  # Neither the documents nor the collection. Scale it with `--scale parser=N`.
  parser:
    <<: *groundkit
    command: celery -A groundkit_dagster.worker worker -Q groundkit-parse -c 1
    volumes:
      - parcels:/parcels
    deploy:
      replicas: 2

volumes:
  data:
  parcels:
  postgres:
  redis:
