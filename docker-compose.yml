# docker compose up --scale worker=4
name: keytrack

x-keytrack: &keytrack
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - data:/data
  depends_on:
    redis:
      condition: service_healthy

x-settings: &settings
  KEYTRACK_DATA: /data
  KEYTRACK_REDIS: redis://redis:6379
  KEYTRACK_RETENTION_DAYS: ${KEYTRACK_RETENTION_DAYS:-}

services:
  api:
    <<: *keytrack
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--workers", "0"]
    environment:
      <<: *settings
      KEYTRACK_API_KEY: ${KEYTRACK_API_KEY:-}
      # This is safe only while the port below is published on loopback. Set a key before you widen it.
      KEYTRACK_ALLOW_NO_KEY: "true"
    ports:
      - "127.0.0.1:${KEYTRACK_PORT:-8000}:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *keytrack
    command: ["worker"]
    environment:
      <<: *settings
      KEYTRACK_HEARTBEAT_FILE: /tmp/heartbeat
    healthcheck:
      test: ["CMD-SHELL", "find /tmp/heartbeat -mmin -1 | grep -q ."]
      interval: 10s
      timeout: 5s
      start_period: 5m

  redis:
    image: redis:7.2-alpine
    # It saves nothing, since the queue is rebuilt from storage.
    command: ["redis-server", "--save", ""]
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      timeout: 2s
      retries: 15

volumes:
  data:
