# One image for every role. Build it from the top of the repository: docker build -f deploy/Dockerfile .
FROM python:3.11-slim

# LibreOffice reads .doc, .ppt and .xls.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libreoffice-writer libreoffice-calc libreoffice-impress \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv

WORKDIR /app
ARG EXTRAS="--extra postgres --extra celery --extra s3"
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --locked --no-cache --no-dev --no-install-project $EXTRAS
COPY groundkit_core groundkit_core
COPY groundkit_dagster groundkit_dagster
RUN uv sync --locked --no-cache --no-dev --no-editable $EXTRAS

COPY dagster.yaml /dagster/
RUN printf '\nstorage:\n  postgres:\n    postgres_url:\n      env: DAGSTER_POSTGRES_URL\n' >> /dagster/dagster.yaml \
    && useradd --uid 1000 --create-home groundkit \
    && mkdir -p /data /parcels \
    && chown -R groundkit /dagster /data /parcels

USER groundkit
WORKDIR /dagster
ENV PATH=/app/.venv/bin:$PATH DAGSTER_HOME=/dagster GROUNDKIT_COLLECTION=/data/collection
CMD ["groundkit", "--help"]
