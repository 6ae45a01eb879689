"""Where in a scan is this person?"""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from data_pipelines.clips import ClipLike, as_clip
from data_pipelines.errors import InputError
from keras_reid.embedding.clips import embed_clips
from keras_reid.gallery.models import Model, choose_model, reopen_model
from keras_reid.matching.decision import DEFAULT_RATE, Status, check_rate, decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid, unit
from keras_reid.scenes.records import Visit, in_words
from keras_reid.scenes.scan import Scan
from keras_reid.tracking.subjects import one_subject

TOP = 1000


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
    top: int = TOP,
) -> list[Match]:
    """Every visit of the likeliest people in a scan, the likeliest person's first.

    Args:
        scan: What `scan_videos` made, or its folder.
        clip: A crop, a clip, or a photo or a video that shows one person.
        model: The scan's model, if it has moved.
        camera: Which of the scan's cameras the clip is from. By default the one that it resembles.
        false_accept_rate: The share of searches for someone who is not there that may match.
        top: How many people are listed.
    """
    return Searcher(scan, model).search(clip, camera, false_accept_rate, top)


class Searcher:
    """A scan that is open for searching, as it was then, and the model that made it.

    Args:
        scan: What `scan_videos` made, or its folder.
        model: The scan's model, if it has moved.
    """

    def __init__(self, scan: Scan | str | PathLike[str], model: Model | None = None) -> None:
        scan = scan if isinstance(scan, Scan) else Scan(scan)
        self._catalogue = scan.catalogue()
        made = self._catalogue.provenance
        self.embedder = choose_model(model, []) if model else reopen_model(made.model, scan.path)
        if self.embedder.card.fingerprint != made.fingerprint:
            raise InputError(
                f"{scan.path} was made with another model than {self.embedder.address}. Give that "
                "one with --model, or scan again."
            )

    def search(
        self, clip: ClipLike, camera: str | None, false_accept_rate: float | None, top: int
    ) -> list[Match]:
        """As `search_scan`."""
        rate = DEFAULT_RATE if false_accept_rate is None else check_rate(false_accept_rate)
        if top < 1:
            raise InputError(f"A search lists at least one person (received {top}).")
        subject = one_subject(as_clip(clip), lambda _: self.embedder)
        vector = centroid(embed_clips(self.embedder, [subject])[0].vectors)
        known = self._catalogue
        if not known.people:
            return []
        roster = Roster(
            known.people, known.cameras, known.vectors, {}, self.embedder.card.strangers
        )
        verdict, asking = decide(roster, vector, camera, rate), roster.crowd_of(camera, vector)

        def score(row: int) -> float:
            crowds = asking, roster.crowds.get(known.cameras[row], asking)
            centres = [each.centre if each else 0 for each in crowds]
            return float(unit(vector - centres[0]) @ unit(known.vectors[row] - centres[1]))

        scores = {x: max(map(score, roster.people[x])) for x in roster.closest(vector, asking, top)}
        matches = []
        for key in sorted(scores, key=scores.__getitem__, reverse=True):
            status = verdict.status if key == verdict.candidates[0].person else "unknown"
            person = known.person(key)
            matches += [
                Match(person.id, person.person, scores[key], status, x) for x in person.visits
            ]
        return matches
