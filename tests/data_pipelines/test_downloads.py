"""Downloads, against a hub, a package index and a proxy that are mocked on loopback."""

import hashlib
import io
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants

from data_pipelines import downloads
from data_pipelines.errors import InputError

WEIGHTS = safetensors.numpy.save({"kernel": np.arange(4, dtype=np.float32)})
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()
REVISION = "a" * 40
PINNED_PATH = f"/maker/net/resolve/{REVISION}/model.safetensors"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests.append((self.command, self.path, self.headers["User-Agent"]))
        body = self.server.files.get(self.path)
        self.send_response(403 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("Content-Type", "text/html")
        self.send_header("ETag", SHA256)
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_GET = do_HEAD = do_POST = do_CONNECT = answer

    def log_message(self, *args):
        pass


@pytest.fixture
def mock(tmp_path, monkeypatch):
    """A server that refuses whatever is not in its `files`, and keeps its `requests`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.requests = {PINNED_PATH: WEIGHTS}, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setitem(downloads.PINNED, "maker/net", (REVISION, SHA256))
    monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(tmp_path / "weights"))
    yield server
    server.shutdown()
    server.server_close()


def fetch_in_a_new_process(tmp_path, name, **variables):
    """Libraries read their settings on import, here before ours is imported."""
    code = (
        "import huggingface_hub.file_download\n"
        "from data_pipelines import downloads, errors\n"
        f"try: downloads.weights_file({name!r})\n"
        "except errors.InputError as error: print(error)"
    )
    kept = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    environment = kept | variables | {"HOME": str(tmp_path)}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_only_the_file_is_asked_for_and_nothing_is_told(mock, tmp_path):
    path = "/maker/own/resolve/main/model.safetensors"
    mock.files[path] = WEIGHTS
    result = fetch_in_a_new_process(tmp_path, "maker/own", HF_ENDPOINT=mock.url, AI_AGENT="some")
    assert result.stdout == ""
    assert [request[:2] for request in mock.requests] == [("HEAD", path), ("GET", path)]
    told = {part.split("/")[0] for request in mock.requests for part in request[2].split("; ")}
    assert told == {"unknown", "hf_hub", "python"}


def test_pinned_weights_are_fetched_and_hashed_once(mock, monkeypatch):
    np.testing.assert_equal(downloads.read_weights("maker/net")["kernel"], [0, 1, 2, 3])
    mock.requests.clear()
    monkeypatch.delattr(hashlib, "file_digest")
    assert downloads.weights_file("maker/net").read_bytes() == WEIGHTS
    assert mock.requests == []


def test_other_bytes_under_the_pinned_revision_are_refused(mock):
    mock.files[PINNED_PATH] = WEIGHTS[:-1] + b"\0"
    for _ in range(2):
        with pytest.raises(InputError, match="SHA-256 differs"):
            downloads.weights_file("maker/net")


def test_a_copy_that_is_damaged_later_is_refused_until_it_is_deleted(mock):
    path = downloads.weights_file("maker/net").resolve()
    path.chmod(0o600)
    path.write_bytes(WEIGHTS[:-1])
    with pytest.raises(InputError, match=f"{path} is damaged"):
        downloads.weights_file("maker/net")
    path.unlink()
    assert downloads.weights_file("maker/net").read_bytes() == WEIGHTS


def test_offline_the_message_says_what_to_put_where(mock, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    place = tmp_path / "weights" / "maker--net.safetensors"
    with pytest.raises(InputError, match=f"fetch {mock.url}{PINNED_PATH} .* as {place}"):
        downloads.weights_file("maker/net")
    place.parent.mkdir()
    place.write_bytes(WEIGHTS)
    assert downloads.weights_file("maker/net") == place
    assert mock.requests == []


def test_a_proxy_that_refuses_gives_one_message(mock, tmp_path):
    hub = mock.url.replace("http", "https")
    name = "facebook/dinov2-small"
    result = fetch_in_a_new_process(tmp_path, name, HF_ENDPOINT=hub, HTTPS_PROXY=mock.url)
    assert f"fetch {hub}/{name}/resolve/{downloads.PINNED[name][0]}/" in result.stdout
    assert {request[0] for request in mock.requests} == {"CONNECT"}
    assert result.stderr == ""


def test_a_file_of_the_users_own_is_read_or_explained(tmp_path):
    (tmp_path / "own.safetensors").write_bytes(WEIGHTS)
    assert list(downloads.read_weights(str(tmp_path / "own.safetensors"))) == ["kernel"]
    (tmp_path / "cut.safetensors").write_bytes(WEIGHTS[:-1])
    for source in (tmp_path / "cut.safetensors", "no/such.safetensors", tmp_path):
        with pytest.raises(InputError, match="cannot read the weights"):
            downloads.read_weights(str(source))


def test_a_file_comes_out_of_a_wheel_or_is_asked_for(mock, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_INDEX_URL", mock.url)
    with pytest.raises(InputError, match=f"unzip net/w.bin .* as {tmp_path}/weights/w.bin"):
        downloads.wheel_member("net==1", "net/w.bin", SHA256)

    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        wheel.writestr("net/w.bin", WEIGHTS)
        wheel.writestr("net-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: net\nVersion: 1")
        wheel.writestr("net-1.dist-info/WHEEL", "Wheel-Version: 1.0")
    mock.files["/net/"] = b'<a href="/net-1-py3-none-any.whl">net-1-py3-none-any.whl</a>'
    mock.files["/net-1-py3-none-any.whl"] = content.getvalue()
    assert downloads.wheel_member("net==1", "net/w.bin", SHA256).read_bytes() == WEIGHTS
    assert {request[1] for request in mock.requests} == {"/net/", "/net-1-py3-none-any.whl"}
