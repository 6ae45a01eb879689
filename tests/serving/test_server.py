import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from hypothesis import given
from hypothesis import strategies as st

from data_pipelines.errors import InputError
from serving.address import Address
from serving.client import GrpcEmbedder
from serving.errors import ServingError
from serving.server import Server
from serving.service import Service
from serving.shelf import Shelf
from serving.wire.messages import PREDICTION_SERVICE, GetModelStatusRequest, PredictRequest
from serving.wire.tensors import predict_request
from tests.serving import toy
from tests.serving.conftest import is_served, wait_until, write_certificate


def test_versions_come_and_go_without_a_failed_request(toy_export, first_version):
    done = threading.Event()

    def client(address):
        seen = set()
        while not done.is_set():
            with GrpcEmbedder(address, retries=0) as model:
                vectors = model.embed_prepared(toy.clip(5)).vectors
            np.testing.assert_allclose(vectors, toy.vectors(5, model.version), atol=1e-4)
            seen.add(model.version)
        return seen

    with Server(first_version, port=0, poll=0.02) as server, ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client, server.address) for _ in range(4)]
        try:
            shutil.copytree(toy_export / "2", first_version / "2")
            wait_until(lambda: is_served(f"{server.address}/2"))
        finally:
            done.set()
        assert all(1 in each.result() for each in clients)
        shutil.rmtree(first_version / "1")
        wait_until(lambda: not is_served(f"{server.address}/1"))
        assert GrpcEmbedder(server.address).version == 2


@pytest.mark.parametrize("damage", [b"", b"junk", None], ids=["empty", "junk", "missing"])
def test_a_broken_version_leaves_the_old_one_serving(toy_export, first_version, damage):
    shelf = Shelf(first_version)
    graph = shutil.copytree(toy_export / "2", first_version / "2") / "saved_model.pb"
    graph.unlink() if damage is None else graph.write_bytes(damage)
    shelf.refresh()
    assert list(shelf.ready) == [1]
    broken, _ = (
        Service(shelf)
        .status(GetModelStatusRequest(model_spec={"name": "toy"}))
        .model_version_status
    )
    assert broken.state == broken.END
    assert "is damaged" in broken.status.error_message

    shutil.copy(toy_export / "2" / "saved_model.pb", graph)
    shelf.refresh()
    assert list(shelf.ready) == [1, 2]


def test_the_last_good_version_outlives_its_folder(first_version):
    shelf = Shelf(first_version)
    shelf.refresh()
    shutil.rmtree(first_version)
    shelf.refresh()
    assert shelf.ready[1].predict(toy.batch(3))["embedding_count"] == [3]


def test_a_folder_without_versions_is_refused(toy_export):
    with pytest.raises(InputError, match="holds no version"):
        Server(toy_export / "1", port=0)


def test_a_busy_port_is_refused(first_version):
    with Server(first_version, port=0) as server:
        host, port = Address.parse(server.address).server.split(":")
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match="port is free"):
            Server(first_version, int(port))


@pytest.fixture(scope="module")
def channel(toy_export):
    with Server(toy_export, port=0) as server:
        target = Address.parse(server.address).server
        with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            yield channel


def status_of(channel, content):
    try:
        channel.unary_unary(f"/{PREDICTION_SERVICE}/Predict")(content, timeout=30)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def declared(dtype, *shape):
    return {"dtype": dtype, "tensor_shape": {"dim": [{"size": size} for size in shape]}}


@pytest.mark.parametrize(
    ("signature", "inputs"),
    [
        ("", {"frames": declared("DT_UINT8", 1, 40_000, 32, 16, 3), "count": declared(3, 1)}),
        ("", {"frames": declared("DT_UINT8", 16, 256, 32, 16, 3), "count": declared(3, 16)}),
        ("", {str(name): declared("DT_INT32", 2**16) for name in range(1000)}),
        ("images", {"images": declared("DT_STRING", 1, 10**7), "count": declared(3, 1)}),
        ("describe", {"batch": declared("DT_INT32", 2**16)}),
    ],
)
def test_a_size_that_is_only_declared_is_not_allocated(channel, signature, inputs):
    request = PredictRequest(model_spec={"name": "toy", "signature_name": signature}, inputs=inputs)
    tracemalloc.start()
    try:
        assert status_of(channel, request.SerializeToString()) == "INVALID_ARGUMENT"
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@given(st.dictionaries(st.integers(0, 90), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_request_is_answered_or_refused(channel, changes):
    content = bytearray(predict_request("toy", "", toy.batch(1)).SerializeToString())
    for place, value in changes.items():
        content[place] = value
    refusals = {"INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION"}
    assert status_of(channel, bytes(content)) in {"OK", *refusals}


def test_a_busy_server_answers_its_health_probe(first_version, monkeypatch):
    busy, release = threading.Barrier(5), threading.Event()
    monkeypatch.setattr(Service, "predict", lambda *_: (busy.wait(30), release.wait(30)))
    with Server(first_version, port=0) as server:
        target = Address.parse(server.address).server
        channel = grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)])
        predict = channel.unary_unary(f"/{PREDICTION_SERVICE}/Predict")
        calls = [predict.future(b"") for _ in range(4)]
        try:
            busy.wait(30)
            for service in ("", PREDICTION_SERVICE):
                answer = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=20)
                assert answer.status == HealthCheckResponse.SERVING
            assert not any(call.done() for call in calls)
        finally:
            release.set()


def test_tls_needs_a_trusted_certificate(first_version, tmp_path):
    tls = write_certificate(tmp_path)
    trust = grpc.ssl_channel_credentials(tls[0].read_bytes())
    with Server(first_version, 0, tls=tls) as server:
        assert GrpcEmbedder(server.address, credentials=trust).card == toy.card(1)
        plain = server.address.replace("grpcs", "grpc")
        for address in (server.address, plain):
            with pytest.raises(ServingError, match="cannot be reached"):
                GrpcEmbedder(address, retries=0)
        with pytest.raises(InputError, match="not encrypted"):
            GrpcEmbedder(plain, credentials=trust)


def test_the_command_prints_its_address_and_stops_cleanly(first_version):
    command = [sys.executable, "-m", "keras_reid", "serve", ".", "--port", "0"]
    with subprocess.Popen(command, cwd=first_version, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.endswith("/toy")
            assert GrpcEmbedder(address).card == toy.card(1)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
