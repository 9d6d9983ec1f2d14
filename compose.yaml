# Settings come from .env. docs/deploying.md says which are needed.
name: sourcebook

x-sourcebook: &sourcebook
  build:
    context: .
    args:
      TORCH_INDEX_URL:
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://sourcebook:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/sourcebook
    ACCESS_PASSWORD: ${ACCESS_PASSWORD:?set it in .env}
    # Whatever .env says for the host. A home holds only indexes, and each container has its own.
    SOURCEBOOK_HOME: /var/lib/sourcebook
    SOURCEBOOK_CACHE: /var/cache/sourcebook
    # A proxy on the host arrives from Docker's own networks.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12,192.168.0.0/16}
  volumes:
    - models:/var/cache/sourcebook

services:
  app:
    <<: *sourcebook
    ports:
      - 127.0.0.1:8501:8501
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *sourcebook
    command: [worker]
    # It serves no port to ask.
    healthcheck:
      disable: true
    depends_on:
      # By then the models are in the cache.
      app:
        condition: service_healthy

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: sourcebook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the socket already answers while the database is being created.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sourcebook]
      interval: 5s
      start_period: 1m

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - ollama:/root/.ollama

  searxng:
    profiles: [searxng]
    image: searxng/searxng
    restart: unless-stopped
    environment:
      # From .env. Without it, SearXNG refuses to start.
      SEARXNG_SECRET:
    volumes:
      - ./deploy/searxng.yml:/etc/searxng/settings.yml:ro

volumes:
  models:
  ollama:
  postgres:
