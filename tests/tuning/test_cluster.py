import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from data_pipelines.errors import InputError
from keras_reid import Scan, scan_videos
from keras_reid.runs.folder import Run
from serving.export import export_model
from tests.serving import toy
from tests.streets import Walk, record
from tuning.cluster import train_on_cluster

PATIENCE = 900

CLUSTER = """
import os
from tuning.session import ray_session
with ray_session():
    import ray
    cpus = int(ray.cluster_resources()["CPU"])
    print(ray.get_runtime_context().gcs_address, os.environ["RAY_AUTH_TOKEN"], cpus, flush=True)
    input()
"""


@pytest.fixture(scope="module")
def on_cluster(environment):
    """Runs `keras-reid` on a cluster of one machine: a private Ray in another process."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=environment, **pipes) as cluster:
        address, token, cpus = cluster.stdout.readline().split()
        keys = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
        loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

        def run(*words):
            return subprocess.run(
                [sys.executable, "-m", "keras_reid", *words, "--address", address],
                env=environment | keys | loopback,
                capture_output=True,
                text=True,
                timeout=PATIENCE,
            )

        try:
            if int(cpus) < 2:
                pytest.skip("needs two cores")
            yield run
        finally:
            cluster.communicate("\n")


@pytest.fixture
def train(on_cluster, recipe_file, manifest):
    return partial(on_cluster, "train", recipe_file, "--data", manifest)


def test_two_workers_train_and_test_one_run(train, tmp_path):
    result = train("--workers", "2", "--gpus", "0", "--out", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    run = Run(tmp_path / "run")
    assert [row["step"] for row in run.history] == [10, 20, 30, 40]
    assert f"{run.metrics['rank1']:.1%}" in result.stdout
    assert list(tmp_path.iterdir()) == [run.path]


def test_gpus_that_are_not_there_are_refused_with_the_numbers(train, tmp_path):
    result = train(
        "--workers", "2", "--gpus", "64", "--set", "train.batch_size=128", "--out", tmp_path
    )
    assert result.returncode == 1
    assert "64 GPUs) was asked for, but there are" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_scan_on_the_cluster_is_the_one_made_here(on_cluster, tmp_path):
    walks = [Walk(1, 0, 19), Walk(2, 0, 19, lane=2)]
    video, boxes = record(tmp_path / "hall.mp4", walks, 20), tmp_path / "det.txt"
    np.savetxt(boxes, [(x + 1, -1, *y.box(x), 1) for x in range(20) for y in walks], "%g", ",")
    model = export_model(toy.patches(), tmp_path / "model")
    options = ["--detections", boxes, "--model", model]
    result = on_cluster("scan", video, "--out", tmp_path / "there", *options)
    assert result.returncode == 0, result.stderr
    here = scan_videos(video, tmp_path / "here", model=model, detections=boxes)
    assert (Scan(tmp_path / "there").people, len(here.people)) == (here.people, 2)


def test_an_uneven_batch_is_refused_before_ray_starts(recipe_file, manifest, tmp_path):
    with pytest.raises(InputError, match="A batch of 4 does not divide among 3 replicas"):
        train_on_cluster(recipe_file, manifest, tmp_path, workers=3)
