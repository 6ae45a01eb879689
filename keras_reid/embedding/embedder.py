"""The one interface to runs, exports and served models."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.errors import InputError
from data_pipelines.parallel import map_ahead
from data_pipelines.preparation import Batch, Prepared, collate
from data_pipelines.records import Clip
from data_pipelines.windows import MAX_REQUEST_CLIPS, MAX_REQUEST_FRAMES
from keras_reid.embedding.card import ModelCard
from keras_reid.matching.similarity import set_similarity


@dataclass(frozen=True)
class Embedding:
    """What a model makes of one clip.

    Attributes:
        vectors: (vectors, width), each of unit length.
        starts: (vectors,), the prepared frame at which each vector's window starts.
        attention: For video (vectors, frames), the weight of each frame of the vector's window.
            For depth (vectors, glimpses, 4), each glimpse's frame in its window and x, y, z in
            metres.
        class_scores: (people,), log-probabilities averaged over the vectors, or None if the
            model is not closed-set.
    """

    vectors: np.ndarray
    starts: np.ndarray
    attention: np.ndarray
    class_scores: np.ndarray | None


class Embedder(ABC):
    """A model, wherever it runs. Subclasses supply only `predict`, which threads may share.

    Attributes:
        card: How to prepare input and compare the results.
        address: What `open_model` takes to open exactly this model again.
    """

    card: ModelCard
    address: str

    @abstractmethod
    def predict(self, batch: Batch) -> Batch:
        """Runs the model's graph; `ReidModel` describes the outputs."""

    def embed(self, clip: ClipLike) -> Embedding:
        """Reads, prepares and embeds one clip, of which a list is the frames. Nothing is cached."""
        return self.embed_prepared(self.card.preparation.prepare(as_clip(clip)))

    def similarity(self, one: ClipLike | Embedding, other: ClipLike | Embedding) -> float:
        """How alike two clips or embeddings are, from -1 to 1. It is not a probability."""
        left, right = (
            (each if isinstance(each, Embedding) else self.embed(each)).vectors
            for each in (one, other)
        )
        if {left.shape[1], right.shape[1]} != {self.card.width}:
            raise InputError(f"An embedding is not from {self.address}. Embed its clip again.")
        return float(set_similarity([left], [right], self.card.top_fraction)[0, 0])

    def embed_all(self, clips: Sequence[Clip]) -> Iterator[tuple[int, Embedding | InputError]]:
        """Yields each clip's index with its embedding or its fault, in the cheapest order."""

        def embed(job: tuple[int, Prepared | InputError]) -> tuple[int, Embedding | InputError]:
            index, result = job
            return index, result if isinstance(result, InputError) else self.embed_prepared(result)

        return map_ahead(embed, self.card.preparation.prepare_all(clips))

    def embed_prepared(self, prepared: Prepared) -> Embedding:
        """Embeds a prepared clip, in as many calls as its length needs."""
        preparation = self.card.preparation
        pieces = preparation.windows.pieces(preparation.frame_count(prepared))
        longest = max(map(np.ptp, pieces)) + preparation.windows.length
        size = min(MAX_REQUEST_FRAMES // longest, MAX_REQUEST_CLIPS)
        calls = batched(pieces, size, strict=False)
        results = [each for call in calls for each in self._embed_pieces(prepared, call)]
        joined = {name: np.concatenate([each[name] for each in results]) for name in results[0]}
        return Embedding(
            vectors=joined["embeddings"],
            starts=joined["starts"],
            attention=joined["attention"],
            class_scores=joined["class_scores"].mean(axis=0) if self.card.people else None,
        )

    def _embed_pieces(self, prepared: Prepared, pieces: Sequence[np.ndarray]) -> Iterator[Batch]:
        """The model's outputs for the windows that begin at each piece's frames, from one call."""
        preparation = self.card.preparation
        length, step = preparation.windows.length, preparation.windows.step
        clips = [preparation.cut(prepared, starts[0], starts[-1] + length) for starts in pieces]
        outputs = self.predict(collate(clips))
        names = outputs.keys() & {"embeddings", "attention", "class_scores"}
        for clip, starts in enumerate(pieces):
            windows = (starts - starts[0]) // step
            per_window = int(outputs["embedding_count"][clip]) // (windows[-1] + 1)
            rows = (windows[:, None] * per_window + np.arange(per_window)).ravel()
            yield {name: outputs[name][clip, rows] for name in names} | {
                "starts": starts.repeat(per_window)
            }
