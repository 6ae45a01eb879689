"""Tokens, limits and the record of requests."""

import asyncio
import logging
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import logs, metrics, trace
from prometheus_client.parser import text_string_to_metric_families

from data_pipelines.errors import InputError
from serving.api import gate
from serving.api.tokens import Tokens
from tests.serving.api.conftest import IDENTIFY, MANAGE, TOKENS, VARIABLES

FORM = {"Content-Type": "multipart/form-data; boundary=x"}
PART = b'--x\r\nContent-Disposition: form-data; name="clip"; filename="a"\r\n\r\n'


def test_every_route_but_health_needs_the_token_that_it_declares(client):
    paths = client.get("/openapi.json", headers=MANAGE).json()["paths"]
    assert {"/identify", "/compare", "/people", "/health", "/metrics"} < paths.keys()
    for path, methods in paths.items():
        for method, operation in methods.items():
            roles = {role for each in operation.get("security", ()) for role in each}
            assert bool(roles) == (path != "/health")
            for role, headers in {"identify": IDENTIFY, "manage": MANAGE}.items():
                status = client.request(method, path, headers=headers).status_code
                assert (status == 403) == bool(roles and role not in roles)
            for wrong in ("", "Bearer", f"Bearer {TOKENS.manage}x", f"Basic {TOKENS.manage}"):
                status = client.request(method, path, headers={"Authorization": wrong}).status_code
                assert status == (401 if roles else 200)


@pytest.mark.parametrize("path", ["/openapi.json", "/docs", "/redoc", "/health/%2E%2E/people", "/"])
def test_there_is_no_other_way_in_and_no_page(client, path):
    assert client.get(path).status_code in (401, 404)
    assert client.get(path, headers=IDENTIFY).headers["Content-Type"] == "application/json"
    assert "Ann" not in client.get(path, headers=IDENTIFY).text


def call(app, headers, chunks):
    """The status of a POST whose body comes in `chunks` and then stalls, and how many were read."""
    pending, sent = list(chunks), []

    async def receive():
        if not pending:
            await asyncio.Event().wait()
        return {"type": "http.request", "body": pending.pop(0), "more_body": True}

    async def send(message):
        sent.append(message)

    raw = [(key.lower().encode(), value.encode()) for key, value in (FORM | headers).items()]
    scope = {"type": "http", "method": "POST", "path": "/identify", "query_string": b""}
    asyncio.run(app(scope | {"headers": raw}, receive, send))
    return sent[0]["status"], len(chunks) - len(pending)


def test_a_body_is_read_no_further_than_need_be(client, monkeypatch):
    monkeypatch.setattr(gate, "MAX_BODY_BYTES", 2500)
    monkeypatch.setattr(gate, "MAX_SILENCE_SECONDS", 0.01)
    chunks = [PART, *[bytes(1000)] * 9]
    assert call(client.app, {}, chunks) == (401, 0)
    assert call(client.app, IDENTIFY | {"Content-Length": "2501"}, chunks) == (413, 0)
    assert call(client.app, IDENTIFY, chunks) == (413, 4)
    assert call(client.app, IDENTIFY, chunks[:2]) == (408, 2)


def test_past_the_limit_in_flight_requests_are_turned_away(client, gallery, monkeypatch):
    busy, release = threading.Barrier(3), threading.Event()
    monkeypatch.setattr(gate, "MAX_IN_FLIGHT", 2)
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(gallery, "people", lambda: (busy.wait(30), release.wait(30), {})[2])
        slow = [pool.submit(client.get, "/people", headers=MANAGE) for _ in range(2)]
        busy.wait(30)
        refusal, health = client.get("/people", headers=MANAGE), client.get("/health")
        release.set()
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "1")
    assert [each.result().status_code for each in slow] + [health.status_code] == [200] * 3
    assert client.get("/people", headers=MANAGE).is_success


def test_even_a_crash_records_no_name(client, gallery, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "serving")
    monkeypatch.setattr(gallery, "forget", lambda person: {}[person])
    assert client.delete("/people/Ann", headers=MANAGE).status_code == 500
    assert client.get("/Ann", headers=MANAGE).status_code == 404
    text = client.get("/metrics", headers=IDENTIFY).text
    assert "KeyError" in caplog.text
    assert "Ann" not in caplog.text + text
    counts = {
        tuple(sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == "keras_reid_requests_total"
    }
    assert counts == {("DELETE", "/people", "500"): 1, ("GET", "other", "404"): 1}


def test_the_frameworks_telemetry_is_off(client, monkeypatch):
    asked = []
    for module, name in ((trace, "tracer"), (metrics, "meter"), (logs, "logger")):
        monkeypatch.setattr(module, f"get_{name}_provider", lambda name=name: asked.append(name))
    assert client.get("/people", headers=MANAGE).is_success
    assert asked == []


def test_tokens_are_made_once_for_each_gallery_and_kept_private(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda name: tmp_path)
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    assert Tokens.of(tmp_path / "a.db") == Tokens.of(tmp_path / "a.db") != Tokens.of(tmp_path / "b")
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("*/*/[!.]*")} == {0o600}
    monkeypatch.setenv("KERAS_REID_MANAGE_TOKEN", TOKENS.manage)
    assert Tokens.of(tmp_path / "a.db").manage == TOKENS.manage


@pytest.mark.parametrize("manage", [TOKENS.identify, "short", "with a space 0123456789"])
def test_weak_tokens_are_refused(manage):
    with pytest.raises(InputError, match="must differ"):
        Tokens(TOKENS.identify, manage)
