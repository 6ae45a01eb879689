"""Whether two clips show one person."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.records import Clip
from keras_reid.embedding.clips import embed_clips
from keras_reid.gallery.identification import in_words
from keras_reid.gallery.models import Model, choose_model
from keras_reid.matching.decision import DEFAULT_RATE, Verdict, decide_pair
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid
from keras_reid.tracking.subjects import one_subject

Status = Literal["same", "different", "unsure"]

_STATUSES: dict[str, Status] = {"known": "same", "unknown": "different", "unsure": "unsure"}


@dataclass(frozen=True)
class Comparison:
    """One person, or two.

    Attributes:
        clips: The two, by name.
        status: `unsure` where too little is known of their cameras.
        score: Their similarity, once each camera's mean is taken away if it is known.
        threshold: What that had to reach; 1 if nothing would do.
        chance: The share of strangers who would score as high, if it is known.
        advice: The command that would settle an `unsure` answer.
    """

    clips: tuple[str, ...]
    status: Status
    score: float
    threshold: float
    chance: float | None
    advice: str | None

    @classmethod
    def from_verdict(cls, clips: Sequence[Clip], verdict: Verdict, advice: str) -> Self:
        """The rule's answer, with `advice` if it needs that."""
        return cls(
            tuple(map(str, clips)),
            _STATUSES[verdict.status],
            verdict.candidates[0].score,
            verdict.threshold,
            verdict.chance,
            advice if verdict.status == "unsure" else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """The answer, ready for JSON."""
        return asdict(self) | {"clips": list(self.clips)}

    def __str__(self) -> str:
        return f"{self.status} (similarity {self.score:.2f}; {in_words(self.chance)})"


def compare(one: ClipLike, other: ClipLike, model: Model | None = None) -> Comparison:
    """Compares two clips from unknown cameras, by default with the ready model.

    Two clips alone cannot tell a likeness from a camera that they share, so the answer is never
    `same`. `Gallery.compare` knows its cameras.
    """
    clips = [as_clip(one), as_clip(other)]
    embedder = choose_model(model, clips)
    clips = [one_subject(clip, lambda _: embedder, can_pick=False) for clip in clips]
    first, second = (centroid(each.vectors) for each in embed_clips(embedder, clips))
    nobody = Roster([], [], np.zeros((0, len(first))), {}, embedder.card.strangers)
    verdict = decide_pair(nobody, (first, second), (None, None), DEFAULT_RATE)
    advice = "keras-reid calibrate site.db CLIP...  # then compare with --gallery site.db"
    return Comparison.from_verdict(clips, verdict, advice)
