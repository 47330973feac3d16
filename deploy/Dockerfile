# From the repository's root: docker build -f deploy/Dockerfile -t crawlstream .
FROM python:3.11-slim-bookworm

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[s3]" \
    && useradd --uid 10001 --create-home crawlstream \
    && install --directory --owner crawlstream /corpus

USER 10001
WORKDIR /home/crawlstream
ENTRYPOINT ["crawlstream"]
