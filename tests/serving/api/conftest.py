import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from keras_reid import Gallery, open_model
from serving.api.app import create_app
from serving.api.tokens import Tokens
from serving.export import export_model
from serving.server import Server
from tests.serving import toy

TOKENS = Tokens(identify="identify-0123456789", manage="manage-0123456789")
IDENTIFY, MANAGE = ({"Authorization": f"Bearer {token}"} for token in vars(TOKENS).values())
VARIABLES = {f"KERAS_REID_{role.upper()}_TOKEN": token for role, token in vars(TOKENS).items()}
NAMES = ["Ann", "Bo", "Cy", "Di", "Ed"]


def picture(person, take=0):
    """A synthetic person is a pattern of colours, which each take shows with its own noise."""
    pattern = np.random.default_rng(person).uniform(40, 215, (8, 4, 3))
    noise = np.random.default_rng([person, take, 1]).normal(0, 12, (128, 64, 3))
    return (pattern.repeat(16, 0).repeat(16, 1) + noise).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """One of each of `NAMES`, another of Ann as the visitor, and a stranger's."""
    folder = tmp_path_factory.mktemp("photos")
    for person, name in enumerate([*NAMES, "stranger"]):
        Image.fromarray(picture(person)).save(folder / f"{name}.jpg")
    Image.fromarray(picture(0, take=1)).save(folder / "visitor.jpg")
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return open_model(export_model(toy.patches(), tmp_path_factory.mktemp("exports") / "people"))


@pytest.fixture(scope="session")
def served(model):
    with Server(model.path.parent, port=0) as server:
        yield server.address


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    """The temporary folder."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory, model, photos):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "people.db", model)
    for name in NAMES:
        gallery.enroll(name, photos / f"{name}.jpg")
    return gallery.path.read_bytes()


@pytest.fixture
def gallery(tmp_path, model, enrolled):
    (tmp_path / "people.db").write_bytes(enrolled)
    return Gallery(tmp_path / "people.db", model)


@pytest.fixture
def client(gallery, uploads):
    with TestClient(create_app(gallery, TOKENS)) as client:
        yield client
    assert list(uploads.iterdir()) == []


@contextmanager
def running(folder, *arguments):
    """`keras-reid api` without TensorFlow. Yields its URL; its log is `api.log` in `folder`."""
    program = (
        "import sys; sys.modules['tensorflow'] = None\n"
        "from keras_reid.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "api", folder / "people.db", "--port=0", *arguments]
    with (
        (folder / "api.log").open("w") as log,
        subprocess.Popen(
            command, env=os.environ | VARIABLES, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    assert process.returncode == 0, (folder / "api.log").read_text()
