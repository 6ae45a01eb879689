"""What training, export and matching expect of every model."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pydantic
import tensorflow as tf

from data_pipelines.kinds import AnyPreparation
from data_pipelines.preparation import Preparation, collate
from data_pipelines.records import Tracklet
from data_pipelines.settings import Settings
from keras_reid.embedding.card import ModelKind
from keras_reid.models.learner import Learner, Tensors
from keras_reid.models.stages import Descent, Stage
from keras_reid.recipes.migration import FORMAT_VERSION, upgrade


class ReidModel(Learner):
    """Turns a batch of prepared clips into sets of unit vectors.

    The input is a `Batch`; whatever lies past a clip's `count` must not change its result.
    Inference is deterministic, and each window of a clip gives the same number of vectors, which
    depend on that window alone. The outputs are zero past `embedding_count`:

    - `embeddings`: (batch, vectors, width), window by window.
    - `embedding_count`: (batch,).
    - `attention`: (batch, vectors, ...), as `Embedding` describes.
    - `class_scores`: (batch, vectors, people) log-probabilities, if the model `classifies`.

    A model has two halves so that a closed-form `fit_head` can be tried on many folds while the
    costly `encode` runs once.

    Args:
        preparation: How the input was prepared.
        settings: The architecture, an instance of the class's `settings_type`.
        people: How many people it is trained on.
    """

    settings_type: ClassVar[type[Settings]]
    input_kind: ClassVar[str]
    classifies: ClassVar[bool] = False
    allows_float16: ClassVar[bool] = False
    kind: ClassVar[ModelKind | None] = None

    def __init__(self, preparation: Preparation, settings: Any, people: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.preparation = preparation
        self.settings = settings
        self.people = people

    @property
    def width(self) -> int:
        """The length of each vector."""
        return self.settings.width

    def encode(self, batch: Tensors) -> Tensors:
        """Features of shape (batch, rows, ...), with the number of real rows in `count`."""
        raise NotImplementedError

    def head(self, features: Tensors) -> Tensors:
        """The model's outputs, from `encode`'s."""
        raise NotImplementedError

    def call(self, batch: Tensors) -> Tensors:
        return self.head(self.encode(batch))

    @staticmethod
    def by_clip(rows: Tensors, counts: tf.Tensor) -> Tensors:
        """Pads rows, listed clip by clip, to (batch, rows, ...), as `encode` returns them."""
        real = tf.sequence_mask(counts)
        places, shape = tf.where(real), tf.unstack(tf.shape(real, tf.int64))
        return {"count": counts} | {
            name: tf.scatter_nd(places, values, [*shape, *values.shape[1:]])
            for name, values in rows.items()
        }

    @staticmethod
    def outputs(
        count: tf.Tensor,
        embeddings: tf.Tensor,
        attention: tf.Tensor | None = None,
        logits: tf.Tensor | None = None,
    ) -> Tensors:
        """What `head` returns: normalised, and zero past `count`. Attention defaults to 1."""
        real = tf.expand_dims(tf.sequence_mask(count, tf.shape(embeddings)[1], tf.float32), -1)
        outputs = {
            "embeddings": tf.math.l2_normalize(embeddings, axis=-1) * real,
            "embedding_count": count,
            "attention": real if attention is None else attention,
        }
        if logits is not None:
            outputs["class_scores"] = tf.nn.log_softmax(logits) * real
        return outputs

    def create_weights(self) -> None:
        """Builds every weight, including those that only training uses."""
        self(collate([self.preparation.example(self.preparation.windows.length)]))

    def load_pretrained(self) -> None:
        """Loads the weights that the settings name. Called once, before training."""

    def stages(self) -> list[Stage]:
        """How it is trained, in order."""
        return [Descent()]

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        """Sets the head's weights in closed form from each clip's unpadded features.

        The arrays are mapped from disk, and together may not fit in memory: see `Moments`.
        """
        raise NotImplementedError

    @classmethod
    def adapts(cls, settings: Any) -> bool:
        """Whether such a model's stage `Adaptation` can train without names."""
        return False

    def adapt_head(
        self, features: Sequence[dict[str, np.ndarray]], tracklets: Sequence[Tracklet]
    ) -> None:
        """As `fit_head`, but adding to what the model knows already. Some clips may be unnamed."""
        raise NotImplementedError

    @property
    def input_signature(self) -> dict[str, tf.TensorSpec]:
        """The inputs of `call`, with any batch size and clip length."""
        return {"count": tf.TensorSpec([None], tf.int32, "count")} | {
            name: tf.TensorSpec([None, None, *array.shape], array.dtype, name)
            for name, array in self.preparation.arrays.items()
        }

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "preparation": self.preparation.model_dump(mode="json"),
            "settings": self.settings.model_dump(mode="json"),
            "people": self.people,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        settings = config["settings"]
        if "format_version" not in config:
            section = {"name": cls.__module__.rpartition(".")[2], **settings}
            settings = upgrade({"model": section})["model"]
            del settings["name"]
        model = cls(
            pydantic.TypeAdapter(AnyPreparation).validate_python(config["preparation"]),
            cls.settings_type.parse(settings, "The model's settings"),
            config["people"],
            name=config["name"],
        )
        model.create_weights()
        return model

    def get_build_config(self) -> None:
        """Nothing to save: `from_config` builds the weights."""

    def get_compile_config(self) -> None:
        """Nothing to save: the optimizer's state belongs to checkpoints."""
