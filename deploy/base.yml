# What the server's containers share with workers on other machines.
services:
  confined:
    restart: unless-stopped
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local
      options: {max-size: 10m, max-file: "5"}

  phasepanel:
    extends: confined
    build: {context: ..}
    environment:
      PHASEPANEL_DATABASE_URL: postgresql://phasepanel@database:5432/phasepanel
      PHASEPANEL_DATABASE_PASSWORD_FILE: /secrets/database
      PHASEPANEL_BROKER_URL: redis://broker:6379/0
      PHASEPANEL_BROKER_PASSWORD_FILE: /secrets/broker
      PHASEPANEL_MEDIA_DIR: /data/media
      PHASEPANEL_RECORDINGS_DIR: /recordings
      PHASEPANEL_SCREENING_WEIGHTS: ${PHASEPANEL_SCREENING_WEIGHTS:-}
      PHASEPANEL_RECEIVERS: ${PHASEPANEL_RECEIVERS:-}
      PHASEPANEL_RECEIVER_KEYS: ${PHASEPANEL_RECEIVER_KEYS:-}
      HF_HOME: /data/weights

  worker:
    extends: phasepanel
    # Cores are shared out by container, whatever the priority inside. The server has 1024.
    cpu_shares: 100
    # Training passes batches between processes through shared memory.
    shm_size: 2gb
    healthcheck:
      test: [CMD, phasepanel, doctor, --worker]
      interval: 60s
      timeout: 30s
      start_period: 60s
