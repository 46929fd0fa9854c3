FROM python:3.11-slim

RUN useradd --create-home --uid 1000 pellucid \
    && install -d -o pellucid -g pellucid /data/home /data/files /data/models /data/backups

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY shared /src/shared
COPY worker /src/worker
COPY dashboard /src/dashboard
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[s3]' && rm -r /src

USER pellucid
WORKDIR /home/pellucid
ENV PELLUCID_HOME=/data/home HF_HOME=/data/models NUMBA_CACHE_DIR=/data/home/numba
ENTRYPOINT ["pellucid"]
