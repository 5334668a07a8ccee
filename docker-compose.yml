# `docker compose up -d` serves PhasePanel at http://127.0.0.1:8000. See docs/deploy.md.
name: phasepanel

x-folders:
  - &secrets secrets:/secrets:ro
  - &media ${PHASEPANEL_HOST_MEDIA:-media}:/data/media
  - &recordings ${PHASEPANEL_HOST_RECORDINGS:-./recordings}:/recordings:ro

x-worker: &worker
  extends: {file: deploy/base.yml, service: worker}
  volumes: [*secrets, *media, *recordings, "weights:/data/weights"]
  # The server brings the schema up to date; a worker never does.
  depends_on:
    web: {condition: service_healthy}

x-after-setup: &after-setup
  extends: {file: deploy/base.yml, service: confined}
  depends_on:
    setup: {condition: service_completed_successfully}

services:
  setup:
    extends: {file: deploy/base.yml, service: phasepanel}
    command: [sh, /source/deploy/make-secrets.sh, /secrets]
    restart: "no"
    # Mounted here first, the certificates' volume belongs to the user that Caddy runs as.
    volumes: ["secrets:/secrets", "certificates:/certificates"]

  database:
    <<: *after-setup
    image: postgres:17
    user: postgres
    # Otherwise an error would put the statement and its row, a participant's text, in the log.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: phasepanel
      POSTGRES_PASSWORD_FILE: /secrets/database
    shm_size: 256mb
    volumes: [*secrets, "database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, phasepanel]
      interval: 5s
      start_period: 120s

  # Redis keeps nothing on disk: lost tasks are sent again from the database.
  broker:
    <<: *after-setup
    image: redis:7
    user: redis
    command: [redis-server, /secrets/redis.conf, --port, "6379", --save, ""]
    volumes: [*secrets]
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/broker) redis-cli -p 6379 ping | grep PONG"]
      interval: 5s

  web:
    extends: {file: deploy/base.yml, service: phasepanel}
    command: [phasepanel, serve, --host, 0.0.0.0, --port, "${PHASEPANEL_PORT:-8000}"]
    environment:
      PHASEPANEL_PUBLIC_URL: ${PHASEPANEL_PUBLIC_URL:-${PHASEPANEL_DOMAIN:+https://${PHASEPANEL_DOMAIN}}}
      # Only Caddy and programs on this machine can reach the port.
      PHASEPANEL_TRUSTED_PROXIES: "*"
      PHASEPANEL_BACKUP_DIR: /data/backups
      PHASEPANEL_BACKUP_EVERY_HOURS: ${PHASEPANEL_BACKUP_EVERY_HOURS:-}
      PHASEPANEL_BACKUP_KEEP_DAYS: ${PHASEPANEL_BACKUP_KEEP_DAYS:-}
    ports: ["127.0.0.1:${PHASEPANEL_PORT:-8000}:${PHASEPANEL_PORT:-8000}"]
    volumes: [*secrets, *media, *recordings, "${PHASEPANEL_HOST_BACKUPS:-backups}:/data/backups"]
    depends_on:
      database: {condition: service_healthy}
      broker: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:${PHASEPANEL_PORT:-8000}/health/web"]
      interval: 10s
      start_period: 120s

  media-worker:
    <<: *worker
    command: [phasepanel, worker, --queue, media]

  ml-worker:
    <<: *worker
    command: [phasepanel, worker, --queue, ml]
    cpu_shares: 2 # the least: training takes only what nothing else wants

  https:
    extends: {file: deploy/base.yml, service: confined}
    image: caddy:2
    user: "1000:1000"
    # The image's binary is marked with this capability, and does not start without it.
    cap_add: [NET_BIND_SERVICE]
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    # One container when a domain is set, and none, so no public port, when it is not.
    deploy:
      replicas: 0${PHASEPANEL_DOMAIN:+1}
    environment:
      PHASEPANEL_DOMAIN: ${PHASEPANEL_DOMAIN:-}
      PHASEPANEL_UPSTREAM: web:${PHASEPANEL_PORT:-8000}
      XDG_DATA_HOME: /certificates
      XDG_CONFIG_HOME: /certificates
    ports: ["80:8080", "443:8443"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/certificates"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8443"]
      interval: 30s

volumes:
  secrets:
  database:
  media:
  backups:
  weights:
  certificates:
