"""Two logical devices, and two worker processes, against one device."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.runs.folder import Run
from keras_reid.training import strategy
from keras_reid.training.checkpoint import read_checkpoint
from keras_reid.training.pipeline import train_model
from keras_reid.training.strategy import Team
from tests.tiny_recipes import tiny_recipe

KINDS = ("depth", "video")
PATIENCE = 900

# Adam would hide a wrongly scaled gradient. The bound on the norm is low enough to bite.
CHANGES = {
    "train.optimizer": "sgd",
    "train.learning_rate": 0.1,
    "train.clip_norm": 0.5,
    "train.validations": 4,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    sizes = {"people": 4, "cameras": 2, "clips": 2, "frames": 6}
    return {k: str(write_walkers(tmp_path_factory.mktemp(k), k, **sizes)) for k in KINDS}


@pytest.fixture(scope="module")
def alone(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    for kind in KINDS:
        train_model(tiny_recipe(kind, CHANGES), data[kind], folder / kind, test=False)
    return folder


def start(stack, runs, devices=1, pause_at=None, **environment):
    plan = json.dumps({"runs": runs, "devices": devices, "pause_at": pause_at}, default=str)
    process = subprocess.Popen(
        [sys.executable, "-m", "tests.keras_reid.training.worker", plan],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def start_pair(stack, runs, pause_at=None):
    """`runs` holds each worker's list."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, two)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in (0, 1)]
    return [start(stack, runs[i], 1, pause_at, TF_CONFIG=json.dumps(configs[i])) for i in (0, 1)]


def finish(process):
    printed, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    return printed.splitlines()


@pytest.fixture(scope="module")
def devices(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    runs = [(kind, CHANGES, data[kind], folder / kind) for kind in KINDS]
    runs.append(("depth", {"train.batch_size": 5}, data["depth"], folder / "uneven"))
    runs.append(("video", CHANGES | {"train.mixed_precision": True}, data["video"], folder / "16"))
    with ExitStack() as stack:
        return folder, finish(start(stack, runs, devices=2))


@pytest.fixture(scope="module")
def workers(data, tmp_path_factory):
    """Worker 1 is killed during the depth run. Both start again, finish, and then make mistakes."""
    folders = [tmp_path_factory.mktemp(name) for name in ("chief", "other")]
    runs = [[(kind, CHANGES, data[kind], each / kind) for kind in KINDS] for each in folders]
    with ExitStack() as stack:
        chief, other = start_pair(stack, [each[:1] for each in runs], pause_at=2)
        assert chief.stdout.readline() == "paused\n"
        other.terminate()
        assert other.wait(timeout=60) == -signal.SIGTERM
        last_words, _ = chief.communicate("\n", timeout=PATIENCE)

        for rank, folder in enumerate(folders):
            runs[rank] += [
                ("depth", CHANGES, data["depth"], folder / "depth"),
                ("depth", {"train.batch_size": 5}, data["depth"], folder / "uneven"),
                ("depth", {"train.seed": rank}, data["depth"], folder / "mixed"),
                ("depth", {"train.steps": 9}, data["depth"], folder / "depth"),
            ]
        printed = [finish(process) for process in start_pair(stack, runs)]
    return folders[0], printed, folders[1], last_words


@pytest.mark.parametrize("team", ["devices", "workers"])
@pytest.mark.parametrize(
    ("kind", "file"),
    [("depth", "pretrain"), ("depth", "train"), ("video", "train"), ("video", "best")],
)
def test_every_stage_ends_with_the_weights_of_one_device(request, alone, team, kind, file):
    folder = request.getfixturevalue(team)[0]
    expected, actual = (
        read_checkpoint(Run(each / kind).checkpoints / f"{file}.npz") for each in (alone, folder)
    )
    assert actual.keys() == expected.keys() != set()
    for name, array in expected.items():
        np.testing.assert_allclose(actual[name], array, rtol=1e-3, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("team", ["devices", "workers"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_logged_figures_are_those_of_the_whole_batch(request, alone, team, kind):
    run = Run(request.getfixturevalue(team)[0] / kind)
    assert run.is_trained()
    for row, expected in zip(run.history, Run(alone / kind).history, strict=True):
        assert row.pop("stage") == expected.pop("stage")
        assert row == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_float16_on_two_devices_learns_as_float32_does(alone, devices):
    exact, mixed = (
        [x["loss"] for x in Run(y).history[1:4]] for y in (alone / "video", devices[0] / "16")
    )
    assert mixed != exact
    assert mixed == pytest.approx(exact, rel=0.1)


def test_a_lost_worker_stops_the_chief_and_the_same_command_resumes(workers):
    _, (chief, _), _, last_words = workers
    assert "A worker was lost" in last_words
    assert chief[0] == "[3, 4]"


def test_a_finished_run_is_left_alone(workers):
    assert [lines[2] for lines in workers[1]] == ["[]", "[]"]


def test_only_the_chief_validates_and_writes(workers):
    _, (chief, other), others_folder, _ = workers
    assert (chief[1], other[1]) == ("[0, 1, 2, 3, 4]", "[]")
    assert not list(others_folder.iterdir())


def test_an_uneven_batch_is_refused_with_the_numbers(devices, workers):
    for line in (devices[1][2], *(lines[3] for lines in workers[1])):
        assert "A batch of 5 does not divide among 2 replicas" in line


def test_one_workers_mistake_stops_them_all(workers):
    for lines in workers[1]:
        assert "differ in their recipe" in lines[4]
        assert "holds a different run" in lines[5]


@pytest.mark.parametrize(
    "config",
    [
        "{",
        "[]",
        "{}",
        '{"cluster": {"worker": ["127.0.0.1:1"]}, "task": {"type": "worker", "index": 1}}',
    ],
)
def test_a_wrong_tf_config_is_explained(config, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(InputError, match="TF_CONFIG must be JSON that lists this worker"):
        Team.discover()


def test_the_chief_gives_up_on_a_worker_that_never_starts(monkeypatch):
    monkeypatch.setattr(strategy, "JOIN_SECONDS", 0.3)
    monkeypatch.setattr(strategy, "eager_context", mock.Mock())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        config = {"cluster": {"worker": [address] * 2}, "task": {"type": "worker", "index": 0}}
        monkeypatch.setenv("TF_CONFIG", json.dumps(config))
        with pytest.raises(ConnectionError, match=f"did not all join.*{address}"):
            Team.discover()
