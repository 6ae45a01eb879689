import shutil
import socket
import subprocess
import time

import pytest

from serving.client import GrpcEmbedder
from serving.deployment import MOUNT
from serving.errors import ServingError
from serving.server import Server
from tests.serving import toy


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def write_certificate(folder):
    """A certificate for 127.0.0.1, and its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem "
        "-out cert.pem -subj /CN=toy -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


def is_served(address):
    try:
        GrpcEmbedder(address, retries=0).close()
    except ServingError:
        return False
    return True


@pytest.fixture(scope="session")
def toy_export(tmp_path_factory):
    """A folder named `toy` with versions 1 and 2, made from the seeds 1 and 2. Do not change it."""
    folder = tmp_path_factory.mktemp("exports") / "toy"
    toy.export(folder, seed=1)
    toy.export(folder, seed=2)
    return folder


@pytest.fixture
def first_version(toy_export, tmp_path):
    """A folder to change, with only version 1 in it."""
    shutil.copytree(toy_export / "1", tmp_path / "toy" / "1")
    return tmp_path / "toy"


@pytest.fixture(scope="session", params=["keras-reid serve", "tensorflow_model_server"])
def address(request, toy_export, tmp_path_factory):
    """Where `toy_export` is served, by our server and by the real one if it is installed."""
    if request.param == "keras-reid serve":
        with Server(toy_export, port=0) as server:
            yield server.address
        return
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param} on PATH")
    config = tmp_path_factory.mktemp("config") / "models.config"
    config.write_text((toy_export / "models.config").read_text().replace(MOUNT, str(toy_export)))
    port = free_port()
    process = subprocess.Popen([request.param, f"--port={port}", f"--model_config_file={config}"])
    try:
        wait_until(lambda: is_served(f"grpc://127.0.0.1:{port}/toy/2"))
        yield f"grpc://127.0.0.1:{port}/toy"
    finally:
        process.terminate()
        process.wait()
