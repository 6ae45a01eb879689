import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

from data_pipelines.errors import InputError
from data_pipelines.preparation import collate
from keras_reid.models.factory import build_model, resolve_model
from keras_reid.recipes.recipe import load_recipe

SMALL = {
    "input": {"height": 32, "width": 16, "flow": True, "pose": "files"},
    "input.windows": {"length": 8, "step": 3, "limit": 32},
    "model.snippets": 1,
    "model.main": {"inputs": ["rgb", "pose"], "weights": None, "taps": [0, 1], "stripes": 2},
    "model.guide": {"inputs": ["flow", "pose"], "weights": None, "taps": [0], "stripes": 2},
    "model.width": 16,
}


def small(changes=None, people=4):
    return build_model(load_recipe("video-resnet", SMALL | (changes or {})), people)


def graph(function, model):
    compiled = tf.function(function, [model.input_signature], autograph=False)
    return lambda batch: {name: each.numpy() for name, each in compiled(batch).items()}


def dressed(model, person, frames, seed):
    """A clip of someone with two colours of their own, under the light of camera `seed`."""
    rng = np.random.default_rng([person, seed])
    colours = np.random.default_rng(person).uniform(40, 200, (2, 1, 3)).repeat(16, axis=0)
    pixels = colours + rng.uniform(-30, 30) + rng.normal(0, 8, (frames, 32, 16, 3))
    return model.preparation.example(frames) | {"frames": pixels.clip(0, 255).astype(np.uint8)}


@pytest.fixture(scope="module")
def model():
    return small()


@pytest.fixture(scope="module")
def run(model):
    return graph(model, model)


@pytest.mark.parametrize(
    ("frames", "snippets"), [(1, 1), (7, 1), (8, 1), (10, 1), (11, 2), (100, 31)]
)
def test_snippet_counts(model, run, frames, snippets):
    outputs = run(collate([model.preparation.example(frames)]))
    assert outputs["embedding_count"].tolist() == [snippets]
    assert outputs["attention"].shape == (1, snippets, 8)
    np.testing.assert_allclose(np.linalg.norm(outputs["embeddings"], axis=-1), 1, 1e-5)


def test_sharing_frames_equals_running_each_snippet_alone(model, run):
    clip = model.preparation.example(18)
    together = run(collate([clip]))
    for snippet in range(4):
        alone = run(collate([model.preparation.cut(clip, 3 * snippet, 3 * snippet + 8)]))
        for name in ("embeddings", "attention"):
            np.testing.assert_allclose(together[name][0, snippet], alone[name][0, 0], atol=1e-5)


def test_a_batch_of_one_equals_a_larger_batch_whatever_the_padding(model, run):
    clips = [dressed(model, person, frames, 0) for person, frames in enumerate([3, 14, 9])]
    batch = collate(clips)
    for row, count in enumerate(batch["count"]):
        batch["frames"][row, count:], batch["keypoints"][row, count:] = 201, np.nan
    together = run(batch)
    for row, clip in enumerate(clips):
        alone = run(collate([clip]))
        (count,) = alone["embedding_count"]
        for name in ("embeddings", "attention"):
            np.testing.assert_allclose(together[name][row, :count], alone[name][0], atol=1e-5)
            assert not together[name][row, count:].any()


def test_the_head_equals_a_plain_reference_on_a_short_clip(model):
    features = model.encode(collate([model.preparation.example(5)]))
    main, guide = (each.project(features[each.name]).numpy()[0] for each in model.streams)
    settings = model.settings
    query = np.average([main, guide], 0, [settings.main_query_share, 1 - settings.main_query_share])
    weights = softmax(settings.sharpness * main @ query.mean(axis=0))
    fused = (1 - settings.guide_share) * weights @ main + settings.guide_share * guide.mean(axis=0)
    outputs = model.head(features)
    np.testing.assert_allclose(outputs["attention"][0, 0], np.pad(weights, (0, 3)), atol=1e-5)
    np.testing.assert_allclose(
        outputs["embeddings"][0, 0], fused / np.linalg.norm(fused), atol=1e-5
    )


def test_a_photo_can_count_as_itself_and_its_mirror_image(model, run):
    doubling = small({"model.mirror_photos": True})
    photo, clip = (model.preparation.example(frames) for frames in (1, 3))
    twice = {name: each.repeat(2, axis=0) for name, each in photo.items()}
    np.testing.assert_allclose(
        graph(doubling, doubling)(collate([photo, clip]))["embeddings"],
        run(collate([twice, clip]))["embeddings"],
        atol=1e-5,
    )


def test_a_saved_model_gives_the_same_vectors(model, run, tmp_path):
    model.save(tmp_path / "model.keras")
    batch = collate([model.preparation.example(11)])
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(batch)["embeddings"], run(batch)["embeddings"], atol=1e-5)


@pytest.mark.parametrize("guide", [SMALL["model.guide"] | {"inputs": ["rgb"]}, None])
def test_the_closed_form_matches_new_people_and_ignores_an_intruder(guide):
    model = small({"model.main.inputs": ["rgb"], "model.guide": guide, "model.snippets": 4})
    encode, run = graph(model.encode, model), graph(model, model)
    encoded = [encode(collate([dressed(model, i // 3, 4, i)])) for i in range(60)]
    features = [{each.name: clip[each.name][0] for each in model.streams} for clip in encoded]
    model.fit_head(features, np.arange(60) // 3)

    one, other = (
        run(collate([dressed(model, person, 8, seed) for person in range(50, 56)]))["embeddings"]
        for seed in (1, 2)
    )
    assert (one[:, 0] @ other[:, 0].T).argmax(axis=1).tolist() == list(range(6))
    clip = dressed(model, 50, 8, 1)
    clip["frames"][2:4] = dressed(model, 51, 2, 1)["frames"]  # The whole of the second snippet.
    outputs = run(collate([clip]))
    assert outputs["embeddings"].shape == (1, 4, 16)
    np.testing.assert_allclose(
        outputs["embeddings"], model(collate([clip]))["embeddings"], atol=1e-4
    )
    assert outputs["attention"][0, :, 2:4].sum(axis=1).max() < 0.1


@pytest.mark.parametrize("batch_statistics", [False, True])
def test_plain_fit_trains_every_weight(batch_statistics):
    model = small({"model.batch_statistics": batch_statistics, "model.verification_weight": 1})
    batch = collate([dressed(model, row // 2, 8 - row, row) for row in range(8)])
    batch["label"] = np.arange(8, dtype=np.int32) // 2
    before = [weight.numpy() for weight in model.weights]
    model.compile(keras.optimizers.Adam(1e-4))
    history = model.fit(tf.data.Dataset.from_tensors(batch), epochs=12, verbose=0, shuffle=False)
    assert history.history["loss"][-1] < 0.8 * history.history["loss"][1]
    for weight, old in zip(model.weights, before, strict=True):
        should_move = batch_statistics or not weight.name.startswith("moving")
        assert (weight.numpy() != old).any() == should_move, weight.path


def test_frozen_blocks_keep_their_weights_and_statistics():
    changes = {"model.main.taps": [2], "model.main.frozen": 1, "model.batch_statistics": True}
    model = small(changes)
    batch = collate([dressed(model, row // 2, 2, row) for row in range(8)])
    batch["label"] = np.arange(8, dtype=np.int32) // 2
    trunk = model.streams[0].trunk
    parts = [trunk.stem, *trunk.blocks]
    before = [part.get_weights() for part in parts]
    model.compile(keras.optimizers.Adam(1e-4))
    model.fit(tf.data.Dataset.from_tensors(batch), epochs=2, verbose=0, shuffle=False)
    pairs = zip(parts, before, strict=True)
    same = [set(map(np.array_equal, part.get_weights(), old, strict=True)) for part, old in pairs]
    assert same == [{True}, {True}, {False}]


def test_mixed_precision_keeps_outputs_and_losses_in_float32(run):
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = small()
    finally:
        keras.config.set_dtype_policy("float32")
    assert model.streams[0].trunk.stem.compute_dtype == "float16"
    batch = collate([model.preparation.example(8)] * 2)
    outputs = model(batch)
    np.testing.assert_allclose(outputs["embeddings"], run(batch)["embeddings"], atol=0.01)
    figures = model.measure(batch | {"label": np.int32([0, 1])})
    assert {each.dtype for each in (outputs["embeddings"], *figures.values())} == {tf.float32}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input.flow": False}, "guide stream reads flow.*input.flow=true"),
        ({"model.main.taps": [9]}, "ResNet-18 has 8 blocks"),
        ({"model.main.weights": "missing.safetensors"}, "cannot read the weights"),
    ],
)
def test_mistakes_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        small(changes)


@pytest.mark.parametrize("name", ["video", "video-resnet", "video-paper", "whitened-stripes"])
def test_built_in_recipes_are_valid_and_pretrained(name):
    settings = resolve_model(load_recipe(name)).model
    assert all(settings[stream]["weights"] for stream in ("main", "guide") if settings[stream])
