# The HTTP service, as an export's compose.yaml runs it: docker build -t keras-reid .
FROM python:3.14-slim
RUN --mount=target=/source,rw pip install --no-cache-dir -c /source/constraints.txt '/source[api]'
RUN useradd --home-dir /data keras-reid && install -d -m 700 -o keras-reid /data
USER keras-reid
ENTRYPOINT ["keras-reid"]
