"""The two-stream network with co-attentive snippet embedding, for colour video."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from data_pipelines.errors import InputError
from data_pipelines.records import Tracklet
from data_pipelines.settings import Settings
from data_pipelines.video.preparation import VideoPreparation
from keras_reid.embedding.card import MAX_WIDTH
from keras_reid.layers.co_attention import CoAttention, window_mean
from keras_reid.layers.instance_matching import InstanceMatching
from keras_reid.layers.stream import ARRAYS, Stream, StreamSettings
from keras_reid.layers.windowing import gather_windows
from keras_reid.metric.adaptation import adapt
from keras_reid.metric.losses import batch_hard_triplet, pairwise_verification
from keras_reid.metric.stripes import StripeWhitening
from keras_reid.metric.whitening import rotation_onto
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors
from keras_reid.models.stages import Adaptation, ClosedFormFit, Descent, Stage

_TRIPLET_MARGIN = 0.3
_ASKED_FOR_BY = {"flow": "input.flow=true", "pose": "input.pose=blazepose"}


class CoAttentionSettings(Settings):
    """The architecture and its losses. The defaults are the paper's.

    Attributes:
        main: The stream that gives each frame's key and value.
        guide: The stream that gives the query. Without one, the main stream guides itself.
        width: The length of each vector.
        snippets: How many snippets each window is divided into.
        sharpness: Multiplies the attention's cosines. Zero gives mean pooling.
        main_query_share: The main stream's share of the query.
        guide_share: The guide's share of a snippet's vector.
        mirror: Whether to mirror alternate frames, so that a snippet holds both sides.
        mirror_photos: Whether a clip of one frame counts as two, so that it is mirrored too.
        adapt_frames: If set, training adds this many frames of each clip to the statistics that
            the backbone comes with, in place of `closed_form`.
        closed_form: The fit that training starts from, if any.
        batch_statistics: Whether training updates the normalisation's statistics.
        verification_weight: Of the loss on pairs of snippets, beside that on each frame.
        triplet_weight: Of the batch-hard triplet loss on snippets.
    """

    main: StreamSettings
    guide: StreamSettings | None = None
    width: int = Field(128, gt=0, le=MAX_WIDTH)
    snippets: PositiveInt = 1
    sharpness: NonNegativeFloat = 128**0.5
    main_query_share: float = Field(0.0, ge=0, le=1)
    guide_share: float = Field(0.1, ge=0, le=1)
    mirror: bool = False
    mirror_photos: bool = False
    adapt_frames: PositiveInt | None = None
    closed_form: StripeWhitening | None = None
    batch_statistics: bool = True
    verification_weight: NonNegativeFloat = 1.0
    triplet_weight: NonNegativeFloat = 0.0

    @model_validator(mode="before")
    @classmethod
    def _adapts_alone(cls, values: Any) -> Any:
        if values.get("adapt_frames") and (values.get("guide") or values.get("closed_form")):
            raise ValueError(
                "a model that adapts takes no guide and no closed_form. For those, start from the "
                "recipe video-resnet"
            )
        return values


@keras.saving.register_keras_serializable(package="keras_reid")
class CoAttentionModel(ReidModel):
    """Gives a vector for each snippet. Windows overlap, but each frame is encoded only once."""

    settings_type = CoAttentionSettings
    input_kind = "video"
    kind = "snippets"
    allows_float16 = True
    settings: CoAttentionSettings

    def __init__(
        self,
        preparation: VideoPreparation,
        settings: CoAttentionSettings,
        people: int,
        **kwargs: Any,
    ) -> None:
        super().__init__(preparation, settings, people, dtype="float32", **kwargs)
        size = preparation.height, preparation.width
        chosen = {"main": settings.main, "guide": settings.guide}
        self.streams = [
            Stream(stream, size, settings.width, name=name)
            for name, stream in chosen.items()
            if stream
        ]
        self.attention = CoAttention(settings.sharpness, settings.snippets, name="attention")
        self.identities = InstanceMatching(people, name="identities")
        for stream in self.streams:
            for name in stream.settings.inputs:
                if ARRAYS[name] not in preparation.arrays:
                    raise InputError(
                        f"The {stream.name} stream reads {name}, which is not prepared. Set "
                        f"{_ASKED_FOR_BY[name]}, or take it out of model.{stream.name}.inputs."
                    )

    def build(self, input_shape: Any = None) -> None:
        for stream in self.streams:
            stream.build()
        self.attention.build(None)
        self.identities.build((None, self.width))

    def create_weights(self) -> None:
        self.build()

    def load_pretrained(self) -> None:
        for stream in self.streams:
            stream.load_pretrained()
        if self.settings.adapt_frames or self.streams[0].trunk.variances is not None:
            self.adapt_head([], [])

    def encode(self, batch: Tensors) -> Tensors:
        frames = self.list_frames(batch)
        count = frames.pop("count")
        rows = {stream.name: stream.features_in_chunks(frames) for stream in self.streams}
        return self.by_clip(rows, count)  # (batch, frames, stripes, channels)

    def list_frames(self, batch: Tensors) -> Tensors:
        """What the streams are given, clip after clip, and each clip's `count` of it."""
        count = tf.maximum(batch["count"], 2) if self.settings.mirror_photos else batch["count"]
        return self._real_frames(batch, count) | {"count": count}

    def head(self, features: Tensors) -> Tensors:
        vectors = {stream.name: stream.project(features[stream.name]) for stream in self.streams}
        windows, counts = self._windows(vectors, features["count"])
        fused, weights = self._fuse(windows, features["count"])
        counts *= self.settings.snippets
        real = tf.expand_dims(tf.sequence_mask(counts, dtype=tf.float32), -1)
        return self.outputs(counts, fused, weights * real)

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        settings, labels = self.settings, batch["label"]
        frames = self._real_frames(batch, batch["count"])
        rows = {
            each.name: each(frames, training=training and settings.batch_statistics)
            for each in self.streams
        }
        windows, _ = self._windows(self.by_clip(rows, batch["count"]), batch["count"])
        fused = tf.reduce_mean(self._fuse(windows, batch["count"])[0], axis=1)
        main = windows["main"][:, :1]  # (batch, 1, length, width)

        beliefs = tf.nn.log_softmax(self.identities(main))  # (batch, 1, length, people)
        right = tf.gather(window_mean(beliefs, batch["count"])[:, 0, 0], labels, batch_dims=1)
        if training:
            self.identities.remember(window_mean(main, batch["count"])[:, 0, 0], labels)

        verification = pairwise_verification(fused, labels)
        triplet = batch_hard_triplet(fused, labels, _TRIPLET_MARGIN)
        pairs = settings.verification_weight * verification + settings.triplet_weight * triplet
        return {
            "loss": pairs - right,
            "identity": -right,
            "verification": verification,
            "triplet": triplet,
            "vectors": fused,
        }

    @classmethod
    def adapts(cls, settings: CoAttentionSettings) -> bool:
        return settings.adapt_frames is not None

    def stages(self) -> list[Stage]:
        if self.settings.adapt_frames:
            return [Adaptation(self.settings.adapt_frames), Descent()]
        return [ClosedFormFit(), Descent()] if self.settings.closed_form else [Descent()]

    def fit_head(self, features: Sequence[dict[str, np.ndarray]], labels: np.ndarray) -> None:
        """Whitens each stream, then turns the guide's vectors to lie along the main stream's."""
        whitening = self.settings.closed_form or StripeWhitening()
        fits = {
            each.name: whitening.fit([clip[each.name] for clip in features], labels, self.width)
            for each in self.streams
        }

        def vectors(clip: dict[str, np.ndarray], name: str) -> np.ndarray:
            mean, kernel = fits[name]
            return (clip[name].reshape(-1, len(mean)) - mean) @ kernel

        for stream in self.streams:
            mean, kernel = fits[stream.name]
            if stream.name == "guide":
                products = (vectors(clip, "guide").T @ vectors(clip, "main") for clip in features)
                kernel = kernel @ rotation_onto(sum(products, next(products)))
            stream.set_projection(mean, kernel)

    def adapt_head(
        self, features: Sequence[dict[str, np.ndarray]], tracklets: Sequence[Tracklet]
    ) -> None:
        main = self.streams[0]
        if main.trunk.variances is None or main.settings.stripes > 1:
            raise InputError(
                "Only the ready model's backbone, in one stripe, has statistics to add to. Set "
                "model.adapt_frames=null, or start from the recipe video-resnet."
            )
        clips = [clip["main"][:, 0] for clip in features]
        main.set_projection(*adapt(main.trunk.variances.numpy(), clips, tracklets, self.width))

    def _real_frames(self, batch: Tensors, count: tf.Tensor) -> Tensors:
        """The first `count` frames of every clip in one list. Past its end, its last repeats."""
        places = tf.cast(tf.where(tf.sequence_mask(count)), tf.int32)  # (frames, 2): clip and frame
        last = tf.gather(batch["count"], places[:, 0]) - 1
        real = tf.stack([places[:, 0], tf.minimum(places[:, 1], last)], axis=1)
        frames = {name: tf.gather_nd(batch[name], real) for name in self.preparation.arrays}
        # The pattern repeats with the windows, so each window sees the same one.
        is_odd = places[:, 1] % self.preparation.windows.step % 2 == 1
        return frames | {"mirrored": is_odd & self.settings.mirror}

    def _windows(self, vectors: Tensors, count: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        """Each stream's vectors as (batch, windows, length, width), and the windows' counts."""
        gathered = {
            stream.name: gather_windows(vectors[stream.name], count, self.preparation.windows)
            for stream in self.streams
        }
        return {name: each[0] for name, each in gathered.items()}, gathered["main"][1]

    def _fuse(self, windows: Tensors, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each snippet's vector, (batch, snippets, width), and its weights over its window."""
        settings, length = self.settings, self.preparation.windows.length
        main, lengths = windows["main"], tf.minimum(count, length)
        guide = windows.get("guide", main)
        weights = self.attention(main, guide + settings.main_query_share * (main - guide), lengths)
        fused = weights @ main
        if settings.guide:
            fused += settings.guide_share * (window_mean(guide, lengths) - fused)
        clips = tf.size(count)
        return tf.reshape(fused, [clips, -1, self.width]), tf.reshape(weights, [clips, -1, length])
