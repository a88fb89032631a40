# SECRET_KEY and POSTGRES_PASSWORD come from a .env file: see docs/deployment.md.
x-relay: &relay
  build: .
  environment:
    DATABASE_URL: postgres://relay:${POSTGRES_PASSWORD:?set it in .env}@postgres/relay
    REDIS_URL: redis://redis
    SECRET_KEY: ${SECRET_KEY:?set it in .env}
    RELAY_ADMIN_KEY: ${RELAY_ADMIN_KEY:-}
    RELAY_STORAGE_URL: file:///var/lib/relay
  volumes: ["files:/var/lib/relay"]

services:
  release:
    <<: *relay
    command: python -m app migrate
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  web:
    <<: *relay
    ports: ["127.0.0.1:8000:8000"]
    restart: unless-stopped
    stop_grace_period: 15s
    depends_on:
      release: { condition: service_completed_successfully }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: relay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username relay
      interval: 2s
      retries: 30

  redis:
    image: valkey/valkey:8
    command: valkey-server --save ""
    restart: unless-stopped

volumes:
  files:
  postgres:
