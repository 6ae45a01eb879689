"""A model without TensorFlow, and people whom it can tell apart: each wears a random pattern."""

import cv2
import numpy as np

from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.windows import Windows
from keras_reid.embedding.card import ModelCard
from keras_reid.embedding.embedder import Embedder
from keras_reid.matching.strangers import Strangers
from tests.keras_reid.matching.fakes import unit

STRANGERS = Strangers(variance=1, spread=96**-0.5)


def pattern(person):
    cells = np.random.default_rng(person).integers(40, 216, size=(8, 4, 3))
    return cells.repeat(4, axis=0).repeat(4, axis=1)


def film(folder, person, take=0, frames=3):
    """Writes a noisy clip of the person with this number."""
    rng = np.random.default_rng([person, take])
    light = rng.normal(0, 20, size=(8, 4, 3)).repeat(4, axis=0).repeat(4, axis=1)
    folder.mkdir(parents=True)
    for frame in range(frames):
        image = pattern(person) + light + rng.normal(0, 10, size=light.shape)
        cv2.imwrite(str(folder / f"{frame}.png"), image.clip(0, 255).astype(np.uint8)[..., ::-1])
    return folder


def write_manifest(folder, splits):
    """`splits` maps each person's number to the splits of their clips, on alternating cameras."""
    rows = ["path,person,camera,split"]
    for person, own in splits.items():
        for take, split in enumerate(own):
            film(folder / f"{person}-{take}", person, take)
            rows.append(f"{person}-{take},p{person},cam{take % 2},{split}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


class PixelModel(Embedder):
    """Embeds a frame as its own pixels, in an order that depends on the version."""

    def __init__(self, version=1, people=(), strangers=STRANGERS):
        self.address = f"pixels/{version}"
        self.order = np.random.default_rng(version).permutation(96)
        self.classes = [self._vectors(pattern(person)) for person in people]
        self.calls = 0
        self.card = ModelCard(
            fingerprint=f"pixels-{version}",
            preparation=VideoPreparation(height=32, width=16, windows=Windows(length=1, step=1)),
            width=96,
            top_fraction=0.3,
            people=[f"p{person}" for person in people],
            strangers=strangers,
        )

    def _vectors(self, frames):
        cells = frames[..., 1::4, 1::4, :].reshape(*frames.shape[:-3], 96)
        return unit(cells[..., self.order] - cells.mean(axis=-1, keepdims=True) + 0.1)

    def predict(self, batch):
        self.calls += 1
        vectors = self._vectors(batch["frames"])
        return {
            "embeddings": vectors,
            "embedding_count": batch["count"],
            "attention": np.ones_like(vectors[..., :1]),
            "class_scores": vectors @ np.reshape(self.classes, (-1, 96)).T,
        }
