# Build from the repository root: docker build -f deploy/docker/Dockerfile -t daskbio .
FROM python:3.12-slim

COPY pyproject.toml README.md /source/
COPY daskbio /source/daskbio
RUN pip install --no-cache-dir "/source[hic,s3]" && rm -r /source
COPY --chmod=755 deploy/tls.sh /usr/local/bin/tls.sh

# Kernels are compiled for the processor that runs them, so the cache is made at run time.
RUN useradd --uid 1000 --create-home daskbio && install -d -m 1777 /cache /data
ENV NUMBA_CACHE_DIR=/cache DASKBIO_TLS=/tls
USER 1000
WORKDIR /data
CMD ["daskbio", "--help"]
