# Gives the model worker a GPU. In .env: COMPOSE_FILE=docker-compose.yml:docker-compose.gpu.yml
services:
  ml-worker:
    build:
      args:
        CUDA: ${PHASEPANEL_CUDA:-12.9}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
