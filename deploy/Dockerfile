# From the repository's root: docker build -f deploy/Dockerfile -t crawlstream .
# The full image has the compiler that pycld2 needs.
FROM python:3.14-trixie AS build
COPY . /source
RUN python -m venv /opt/crawlstream \
    && /opt/crawlstream/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[s3]"

FROM python:3.14-slim-trixie
COPY --from=build /opt/crawlstream /opt/crawlstream
RUN useradd --uid 10001 --create-home crawlstream && install --directory --owner crawlstream /corpus

ENV PATH=/opt/crawlstream/bin:$PATH
USER 10001
WORKDIR /home/crawlstream
ENTRYPOINT ["crawlstream"]
