"""From a trained run to the next version of a SavedModel for TF-Serving."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from filelock import FileLock

from data_pipelines.errors import InputError
from data_pipelines.preparation import Batch, Preparation, collate
from data_pipelines.storage import atomic_path, private_folder
from data_pipelines.windows import MAX_REQUEST_FRAMES
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.opening import open_model
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from serving import encoded, signatures
from serving.deployment import SHARED_MODE, is_deployed, write_deployment
from serving.guards import batch_check, guard, passing
from serving.saved_model import SavedModelEmbedder
from serving.versions import list_versions, model_name
from serving.wire.messages import PredictionLog
from serving.wire.tensors import predict_request

TOLERANCE = 1e-4
"""How far any output of an export may be from the trained model's."""


def export_run(run: str | PathLike[str], out: str | PathLike[str]) -> Path:
    """Adds a run or a ready model to the folder `out` as its next version, and returns that."""
    trained = open_model(run, in_keras=True)
    if not isinstance(trained, KerasEmbedder):
        raise InputError(f"{run} has been exported already. Give its run, or copy the folder.")
    return export_model(trained, Path(out))


def export_model(trained: KerasEmbedder, out: Path) -> Path:
    """As `export_run`. The version appears whole, and only if it answers as `trained` does."""
    _check_folder(out)
    private_folder(out)
    requests = _example_requests(trained.card.preparation)
    with FileLock(out / ".lock"):
        version = out / str(max(list_versions(out), default=0) + 1)
        with atomic_path(version, SHARED_MODE) as draft:
            _write_graph(trained.model, trained.card, draft)
            _write_warmup(draft, model_name(out), requests)
            with _in_full_precision():
                _compare(SavedModelEmbedder(draft), trained, requests)
        write_deployment(out)
    return version


def _check_folder(out: Path) -> None:
    """An export only adds, so there is no `force`. It adds to an earlier export, or to nothing."""
    has_versions = any((each / "saved_model.pb").exists() for each in list_versions(out).values())
    is_export = (has_versions or is_deployed(out)) and not Run(out).exists()
    if out.is_file() or (any(out.glob("[!.]*")) and not is_export):
        raise InputError(f"{out} holds something else. Export to a folder of its own.")


def _write_graph(model: ReidModel, card: ModelCard, folder: Path) -> None:
    preparation = card.preparation
    forward = tf.function(model, [model.input_signature], autograph=False)

    def signed(outputs: Tensors) -> Tensors:
        clips = tf.shape(outputs["embedding_count"])
        return outputs | {"fingerprint": tf.fill(clips, card.fingerprint)}

    def embed(batch: Tensors) -> Tensors:
        return signed(forward(guard(batch, preparation)))

    def describe(batch: tf.Tensor) -> Tensors:
        clips = tf.shape(passing({"batch": batch}, [batch_check(batch)])["batch"])
        texts = {"card": card.model_dump_json(), "fingerprint": card.fingerprint}
        return {name: tf.fill(clips, text) for name, text in texts.items()}

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(signatures.EMBED, embed, [model.input_signature])
    archive.add_endpoint(signatures.DESCRIBE, describe, [tf.TensorSpec([None], tf.int32, "batch")])
    if encoded.takes_images(preparation):
        archive.add_endpoint(
            signatures.IMAGES,
            lambda batch: signed(encoded.embed_images(forward, preparation, batch)),
            [encoded.INPUTS],
        )
    archive.write_out(str(folder), verbose=False)


def _example_requests(preparation: Preparation) -> dict[str, Batch]:
    """By signature, made-up clips of one window and of two: no recording ends up in an export."""
    windows = preparation.windows
    longer = min(windows.length + windows.step * (windows.limit > 1), MAX_REQUEST_FRAMES)
    batch = collate([preparation.example(frames) for frames in (windows.length, longer)])
    requests = {signatures.EMBED: batch, signatures.DESCRIBE: signatures.DESCRIBE_INPUTS}
    if encoded.takes_images(preparation):
        images = tf.io.encode_png(batch["frames"]).numpy()
        requests[signatures.IMAGES] = {"images": images, "count": batch["count"]}
    return requests


def _write_warmup(folder: Path, name: str, requests: dict[str, Batch]) -> None:
    """The requests that TF-Serving runs before it sends a version any traffic."""
    (folder / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(folder / "assets.extra/tf_serving_warmup_requests")) as writer:
        for signature, inputs in requests.items():
            log = PredictionLog(predict_log={"request": predict_request(name, signature, inputs)})
            writer.write(log.SerializeToString())


@contextmanager
def _in_full_precision() -> Iterator[None]:
    """A GPU may multiply float32 with ten bits, which is coarser than `TOLERANCE`."""
    was_coarse = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was_coarse)


def _compare(
    exported: SavedModelEmbedder, trained: KerasEmbedder, requests: dict[str, Batch]
) -> None:
    expected = trained.predict(requests[signatures.EMBED])
    for signature in requests.keys() - {signatures.DESCRIBE}:
        outputs = exported.run(signature, requests[signature])
        for name, array in expected.items():
            error = np.abs(outputs[name] - array).max()
            if not error <= TOLERANCE:
                raise InputError(
                    f"The export's '{name}' is off the trained model's by {error:.2g}, so it was "
                    "not published. If that is nan, training diverged: train again at a lower rate."
                )
