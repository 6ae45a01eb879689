"""The files that run an export's folder on the official TF-Serving image, and the API with it."""

import json
from pathlib import Path

from data_pipelines.storage import write_text
from data_pipelines.windows import MAX_REQUEST_CLIPS
from serving.address import Address
from serving.versions import list_versions, model_name

IMAGE = "tensorflow/serving:2.20.0"
MOUNT = "/models/export"

SHARED_MODE = 0o644
"""A server may run as another user. The export's folder, which is private, decides who can."""

_MODELS = """\
# Every version in the folder stays loaded, since a gallery needs the one that it was enrolled with.
model_config_list {{
  config {{
    name: {name}
    base_path: "{mount}"
    model_platform: "tensorflow"
    model_version_policy {{ all {{}} }}
  }}
}}
"""

_BATCHING = f"""\
# Off unless compose.yaml turns it on. Clips differ in length, so they are padded.
max_batch_size {{ value: {MAX_REQUEST_CLIPS} }}
batch_timeout_micros {{ value: 2000 }}
max_enqueued_batches {{ value: 32 }}
num_batch_threads {{ value: 2 }}
pad_variable_length_inputs: true
"""

_MONITORING = """\
prometheus_config {
  enable: true
  path: "/metrics"
}
"""

_COMPOSE = f"""\
# docker compose up -d                  vectors, from TF-Serving
# docker compose --profile api up -d    and names, from the HTTP service
services:
  serving:
    image: {IMAGE}
    entrypoint: tensorflow_model_server
    command:
      - --port=8500
      - --rest_api_port=8501
      - --model_config_file={MOUNT}/models.config
      - --monitoring_config_file={MOUNT}/monitoring.config
      # Batching is for GPUs and trusted clients: one bad request fails the others in its batch.
      # - --enable_batching
      # - --batching_parameters_file={MOUNT}/batching.config
    # Whoever reaches it can predict and reload its configuration, so only this machine can.
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - .:{MOUNT}:ro
    # The image's user is root, and keeps only the right to enter this private folder.
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
"""

_COMPOSE_API = """
  api:
    profiles: [api]
    # Made in keras-reid's source folder by: docker build -t keras-reid .
    image: keras-reid
    pull_policy: never
    command:
      - api
      - /data/people.db
      # A gallery stays with the version that it was enrolled with.
      - --model={address}/${{MODEL_VERSION:-{version}}}
      # Only Docker's port on loopback leads here. To publish it further, use --tls or a proxy.
      - --host=0.0.0.0
      - --behind-tls-proxy
    environment: [KERAS_REID_IDENTIFY_TOKEN, KERAS_REID_MANAGE_TOKEN]
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - gallery:/data
    depends_on: [serving]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  gallery:
"""


def is_deployed(folder: Path) -> bool:
    """Whether `write_deployment` has written here."""
    models = folder / "models.config"
    return models.is_file() and MOUNT.encode() in models.read_bytes()


def write_deployment(folder: Path) -> None:
    """Writes the Compose file and TF-Serving's settings. Files that are there are kept."""
    name = json.dumps(model_name(folder), ensure_ascii=False)
    address = Address("serving:8500", model_name(folder))
    version = max(list_versions(folder), default=1)
    files = {
        "models.config": _MODELS.format(name=name, mount=MOUNT),
        "batching.config": _BATCHING,
        "monitoring.config": _MONITORING,
        "compose.yaml": _COMPOSE + _COMPOSE_API.format(address=address, version=version),
    }
    for file, text in files.items():
        if not (folder / file).exists():
            write_text(folder / file, text, SHARED_MODE)
