# Any Debian 12 that has micromamba on its PATH will do.
ARG BASE=mambaorg/micromamba:2-debian12-slim
FROM $BASE

USER root
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl ffmpeg \
    && rm -rf /var/lib/apt/lists/*

# PyTorch comes from conda-forge, since pip's carries gigabytes of one CUDA version. CUDA is empty
# for the CPU build, or a version such as 12.9.
ARG CUDA=""
ARG TORCH_VERSION=2.13.0
RUN build=$(echo "${CUDA:+cuda$CUDA}" | tr -d .) \
    && CONDA_OVERRIDE_CUDA=$CUDA micromamba create --yes --prefix /opt/phasepanel \
        --override-channels --channel conda-forge \
        python=3.12 pip "pytorch=$TORCH_VERSION=${build:-cpu}*" torchvision \
    && micromamba clean --all --force-pkgs-dirs --yes
ENV PATH=/opt/phasepanel/bin:$PATH

COPY . /source
RUN chmod -R a+rX /source \
    && grep -Ev '^(torch|torchvision|triton|setuptools|cuda-.*|nvidia-.*)==' /source/constraints.txt >/tmp/pins \
    && pip install --no-cache-dir --constraint /tmp/pins /source \
    && rm /tmp/pins

# A new volume takes its owner from the image's folder of the same name.
RUN useradd --uid 1000 --create-home phasepanel \
    && install --directory --owner phasepanel --group phasepanel \
        /data/media /data/backups /data/weights /secrets /certificates
USER 1000:1000
WORKDIR /home/phasepanel
ENV HOME=/home/phasepanel
ENTRYPOINT []
CMD ["phasepanel", "--help"]
