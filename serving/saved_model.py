"""One version of an export, loaded into this process."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from data_pipelines.errors import InputError
from data_pipelines.preparation import Batch
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedder
from serving import signatures
from serving.errors import failed_check
from serving.screening import UnsafeExportError, read_graph
from serving.versions import list_versions


class SavedModelEmbedder(Embedder):
    """Runs an export without the code of its model, if all it can do is compute.

    Threads may share one.

    Args:
        path: One version's folder, or an export's folder, which stands for its latest version.

    Attributes:
        path: The version's folder.
        definitions: Each signature's `SignatureDef`, serialised.
    """

    def __init__(self, path: Path) -> None:
        versions = list_versions(path)
        self.path = (versions[max(versions)] if versions else path).absolute()
        self.address = str(self.path)
        try:
            definitions = read_graph(self.path).signature_def.items()
            self.definitions = {name: each.SerializeToString() for name, each in definitions}
            self._model = tf.saved_model.load(str(self.path))
            card = self.run(signatures.DESCRIBE, signatures.DESCRIBE_INPUTS)["card"][0]
        except UnsafeExportError:
            raise
        except (
            OSError,
            ValueError,
            TypeError,
            AssertionError,
            LookupError,
            RuntimeError,
            DecodeError,
            tf.errors.OpError,
        ) as error:
            raise InputError(
                f"{self.path} is damaged, or not from `keras-reid export` ({error!r:.200}). "
                "Delete it and export again."
            ) from None
        self.card = ModelCard.from_json(card, self.path)

    @property
    def signatures(self) -> dict[str, Any]:
        """The export's functions by name."""
        return self._model.signatures

    def predict(self, batch: Batch) -> Batch:
        outputs = self.run(signatures.EMBED, batch)
        del outputs["fingerprint"]
        return outputs

    def run(self, signature: str, inputs: Batch) -> Batch:
        """Runs one signature, or raises an `InputError` that says what is wrong with `inputs`."""
        specs = self.inputs(signature, inputs)
        for name, spec in specs.items():
            array = inputs[name]
            if array.dtype != spec.dtype.as_numpy_dtype or not spec.shape.is_compatible_with(
                array.shape
            ):
                raise InputError(
                    f"'{name}' is {spec.dtype.name} of shape {spec.shape} "
                    f"(received {array.dtype} of shape {array.shape})"
                )
        try:
            tensors = {name: tf.constant(inputs[name], spec.dtype) for name, spec in specs.items()}
            outputs = self.signatures[signature](**tensors)
        except tf.errors.InvalidArgumentError as error:
            raise InputError(failed_check(error.message)) from None
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    def inputs(self, signature: str, names: Collection[str]) -> dict[str, tf.TensorSpec]:
        """A signature's inputs, provided that they are those in `names`."""
        specs = self.signatures[signature].structured_input_signature[1]
        if specs.keys() != set(names):
            raise InputError(f"the inputs are {sorted(specs)} (received {sorted(names)})")
        return specs
