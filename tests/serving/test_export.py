"""Both models' exports, in the loader that TF-Serving uses."""

import shutil

import numpy as np
import pytest
import tensorflow as tf

from data_pipelines.errors import InputError
from data_pipelines.preparation import collate, row_count
from keras_reid.embedding.opening import open_model
from serving.export import export_model, export_run
from serving.server import Server
from serving.versions import list_versions
from tests.serving import toy
from tests.serving.exported import exported


@pytest.fixture(scope="module")
def depth(tmp_path_factory):
    yield from exported("depth", tmp_path_factory)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    pose = {"input.pose": "files", "model.guide.inputs": ["flow", "pose"]}
    yield from exported("video", tmp_path_factory, pose)


@pytest.fixture(params=["depth", "video"])
def export(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("lengths", [[1], [7], [30], [9, 1, 20, 4, 13]], ids=str)
@pytest.mark.parametrize("padding", ["zeros", "first element", "nonsense"])
def test_each_clip_gets_what_keras_gives_it_alone(export, lengths, padding):
    clips = [export.clip(frames, start) for start, frames in enumerate(lengths)]
    batch = collate(clips)
    for index, clip in enumerate(clips):
        for name, array in clip.items():
            nonsense = np.nan if array.dtype.kind == "f" else np.iinfo(array.dtype).max
            fill = {"zeros": 0, "first element": array.flat[0], "nonsense": nonsense}[padding]
            batch[name][index, row_count(clip) :] = fill
    outputs = export.call(batch)
    assert outputs.pop("fingerprint").tolist() == [export.run.card.fingerprint.encode()] * len(
        clips
    )
    counts = outputs.pop("embedding_count")
    for index, clip in enumerate(clips):
        expected = export.trained.predict(collate([clip]))
        assert counts[index] == expected.pop("embedding_count")[0]
        assert outputs.keys() == expected.keys()
        for name, array in outputs.items():
            assert array.dtype == np.float32
            np.testing.assert_allclose(array[index, : counts[index]], expected[name][0], atol=1e-4)
            assert not array[index, counts[index] :].any()


def test_the_graph_suits_tf_serving(export):
    export.check_graph()


def test_the_warm_up_requests_run(export):
    assert export.warm_up() == ["serving_default", "describe"]


@pytest.mark.parametrize(
    ("count", "message"),
    [([0], "empty"), ([-1], "empty"), ([10**9], "greater than"), ([1, 1], "one entry for each")],
)
def test_a_count_that_lies_is_refused(export, count, message):
    assert message in export.refusal(collate([export.clip(4)]) | {"count": np.int32(count)})


def test_a_request_past_the_limits_is_refused(export):
    assert "at most 256 frames" in export.refusal(collate([export.clip(257)]))
    assert "1 to 16 clips" in export.refusal(collate([export.clip(1)] * 17))
    nothing = {name: array[:0] for name, array in collate([export.clip(1)]).items()}
    assert "1 to 16 clips" in export.refusal(nothing)
    assert "1 to 16 clips" in export.call({"batch": np.zeros(17, np.int32)}, "describe")[1]


def test_a_wrong_shape_is_refused(export):
    batch = collate([export.clip(4)])
    for name, array in batch.items():
        for wrong in [array[None], array[0], *([array[..., :-1]] if array.ndim > 2 else [])]:
            assert "not compatible with expected shape" in export.refusal(
                batch | {name: np.array(wrong)}
            )


@pytest.mark.parametrize("frames", [[-1, 0, 1], [1, 2, 3], [0, 1, 0], [0, 2, 3], [0, 0, -32768]])
def test_points_out_of_order_are_refused(depth, frames):
    points = np.int16([[frame, 0, 900, 0] for frame in frames])
    assert "sorted by their first column" in depth.refusal(collate([{"points": points}]))


def test_points_outside_the_grid_are_harmless(depth):
    points = np.int16([[0, 32767, -32768, 32767], [1, -32768, 32767, -32768]])
    assert np.isfinite(depth.call(collate([{"points": points}]))["embeddings"]).all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_numbers_are_refused(video, value):
    batch = collate([video.clip(4)])
    batch["keypoints"][0, -1, -1, -1] = value
    assert "NaN or infinity in keypoints" in video.refusal(batch)


def test_arrays_of_different_lengths_are_refused(video):
    batch = collate([video.clip(4)])
    assert "differ" in video.refusal(batch | {"flow": batch["flow"][:, :3]})


def test_the_run_the_export_and_the_server_agree(export):
    clip = export.clip(40)
    expected = export.trained.embed_prepared(clip)
    with Server(export.path.parent, port=0) as server:
        for model in map(open_model, (export.path.parent, server.address)):
            assert model.card == export.run.card
            for name, array in vars(model.embed_prepared(clip)).items():
                if array is not None:
                    np.testing.assert_allclose(array, getattr(expected, name), atol=1e-4)


def test_the_next_version_follows_the_highest(toy_export, tmp_path):
    shutil.copytree(toy_export / "1", tmp_path / "9")
    assert toy.export(tmp_path, seed=3) == tmp_path / "10"
    assert open_model(tmp_path).card == toy.card(3)
    assert open_model(tmp_path / "9").card == toy.card(1)


@pytest.mark.parametrize("error", [1e-3, np.nan])
def test_an_export_that_differs_is_not_published(tmp_path, monkeypatch, error):
    trained = toy.embedder(seed=1)
    predict = trained.predict
    monkeypatch.setattr(
        trained, "predict", lambda batch: {"embeddings": predict(batch)["embeddings"] + error}
    )
    with pytest.raises(InputError, match="not published"):
        export_model(trained, tmp_path)
    assert not list_versions(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".lock"]


@pytest.mark.parametrize("file", ["saved_model.pb", "compose.yaml", "models.config", "1/a.png", ""])
def test_nothing_else_is_exported_into(tmp_path, file):
    own = tmp_path / "out" / file
    own.parent.mkdir(parents=True, exist_ok=True)
    own.write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="folder of its own"):
        toy.export(tmp_path / "out", seed=1)
    assert set(tmp_path.rglob("*")) == before


def test_an_emptied_export_is_added_to_and_tidied(toy_export, tmp_path):
    shutil.copy(toy_export / "models.config", tmp_path)
    (killed := tmp_path / ".partial-0123abcd").mkdir(0o700)
    assert toy.export(tmp_path, seed=1) == tmp_path / "1"
    assert not killed.exists()


def test_an_export_is_not_exported_again(toy_export, tmp_path):
    with pytest.raises(InputError, match="exported already"):
        export_run(toy_export, tmp_path)


def test_the_check_runs_without_tensor_float_32_and_leaves_it_as_it_was(tmp_path, monkeypatch):
    is_coarse = tf.config.experimental.tensor_float_32_execution_enabled
    trained = toy.embedder(seed=1)
    predict = trained.predict

    def as_on_a_gpu(batch):
        return {"embeddings": predict(batch)["embeddings"] * (1 + is_coarse() * 2.0**-10)}

    monkeypatch.setattr(trained, "predict", as_on_a_gpu)
    assert is_coarse()
    assert export_model(trained, tmp_path) == tmp_path / "1"
    assert is_coarse()
