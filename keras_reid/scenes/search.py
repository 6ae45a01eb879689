"""Where in a scan is this person?"""

from collections import defaultdict
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.errors import InputError
from keras_reid.embedding.clips import embed_clips
from keras_reid.embedding.embedder import Embedder
from keras_reid.gallery.models import Model, choose_model, reopen_model
from keras_reid.matching.decision import DEFAULT_RATE, Status, check_rate, decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid, unit
from keras_reid.scenes.people import looks
from keras_reid.scenes.records import Index, Person, Visit, in_words
from keras_reid.scenes.scan import Scan
from keras_reid.tracking.subjects import one_subject


@dataclass(frozen=True)
class Match:
    """One visit of someone in a scan, and how like the person in question they are.

    Attributes:
        id: Their id in the scan.
        person: Their name, if the scan's gallery gave one.
        score: The similarity of all their visits together, once the camera's mean is taken away.
        status: `known` if they are the person, as a gallery of the scan's people would answer.
            Only the best can be anything but `unknown`.
        visit: Where and when.
    """

    id: int
    person: str | None
    score: float
    status: Status
    visit: Visit

    def to_dict(self) -> dict[str, Any]:
        """The match, ready for JSON."""
        own = {key: getattr(self, key) for key in ("id", "person", "score", "status")}
        return own | self.visit.model_dump()

    def __str__(self) -> str:
        name = f' "{self.person}"' if self.person else ""
        verdict = {"known": "  match", "unsure": "  unsure", "unknown": ""}[self.status]
        return f"{self.score:5.2f}  #{self.id}{name}  {in_words(self.visit)}{verdict}"


def search_scan(
    scan: Scan | str | PathLike[str],
    clip: ClipLike,
    model: Model | None = None,
    camera: str | None = None,
    false_accept_rate: float | None = None,
) -> list[Match]:
    """Every visit in a scan, the likeliest person's first.

    Args:
        scan: What `scan_videos` made, or its folder.
        clip: A crop, a clip, or a photo or a video that shows one person.
        model: The scan's model, if it has moved.
        camera: Which of the scan's cameras the clip is from. By default the one that it resembles.
        false_accept_rate: The share of searches for someone who is not there that may match.
    """
    scan = scan if isinstance(scan, Scan) else Scan(scan)
    rate = DEFAULT_RATE if false_accept_rate is None else check_rate(false_accept_rate)
    index, embedder = scan.index, scan_model(scan, model)
    subject = one_subject(as_clip(clip), lambda: embedder)
    vector = centroid(embed_clips(embedder, [subject])[0].vectors)
    if not (rows := _rows(scan, index)):
        return []
    people, cameras, vectors = zip(*rows, strict=True)
    ids = [str(person.id) for person in people]
    roster = Roster(ids, cameras, np.array(vectors), {}, embedder.card.strangers)
    verdict = decide(roster, vector, camera, rate)

    scores: dict[Person, float] = defaultdict(lambda: -1.0)
    asking = roster.crowd_of(camera, vector)
    for person, own, known in rows:
        centres = [x.centre if x else 0 for x in (asking, roster.crowds.get(own, asking))]
        score = float(unit(vector - centres[0]) @ unit(known - centres[1]))
        scores[person] = max(scores[person], score)
    best = int(verdict.candidates[0].person)
    return [
        Match(x.id, x.person, scores[x], verdict.status if x.id == best else "unknown", visit)
        for x in sorted(scores, key=scores.__getitem__, reverse=True)
        for visit in x.visits
    ]


def scan_model(scan: Scan, model: Model | None) -> Embedder:
    """The model that made a scan, from where the user says or else from where it was."""
    index = scan.index
    embedder = reopen_model(index.model, scan.path) if model is None else choose_model(model, [])
    if embedder.card.fingerprint != index.fingerprint:
        raise InputError(
            f"{scan.path} was made with another model than {embedder.address}. Give that one with "
            "--model, or scan again."
        )
    return embedder


def _rows(scan: Scan, index: Index) -> list[tuple[Person, str, np.ndarray]]:
    """Each person's vector in each camera that saw them."""
    stored = {
        (each.video, each.number): each
        for video in index.videos
        for each in scan.shelf(video.name).appearances(video)
    }
    return [
        (person, *look)
        for person in index.people
        for look in looks([stored[key] for key in person.passages if key in stored]).items()
    ]
