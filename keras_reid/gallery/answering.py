"""From the clips that a gallery is asked about to one answer for each person in them."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from data_pipelines.errors import InputError, SeveralPeopleError
from data_pipelines.records import Clip
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.video.reading import frame_rate
from keras_reid.embedding.clips import try_embed
from keras_reid.embedding.embedder import Embedder, Embedding
from keras_reid.gallery.identification import Identification, in_view_together, one_at_a_time
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid
from keras_reid.tracking.likeness import Likeness
from keras_reid.tracking.subjects import depth_subjects, find_subjects, times

Subject = tuple[Clip, Embedding | InputError, tuple[float, float] | None]
"""One person's clip, its embedding or its fault, and its times if it is a track in colour."""


def embed_subjects(embedder: Embedder, clips: Sequence[Clip]) -> list[Subject]:
    """Embeds each clip or, where it is a whole scene, each person's track."""
    if isinstance(embedder.card.preparation, VideoPreparation):
        found = [(clip, each) for clip in clips for each in find_subjects(clip, lambda _: embedder)]
        fps = cache(frame_rate)
        return [
            (clip, result, times(clip.track, fps(clip.path)))
            if clip.track and isinstance(result, Embedding)
            else (clip, result, None)
            for clip, result in _embed(embedder, found)
        ]
    # Preparing depth tells whether there are several people, so that one person's is read once.
    pairs: list[tuple[Clip, Embedding | InputError]] = []
    for clip, result in zip(clips, try_embed(embedder, clips), strict=True):
        if isinstance(result, SeveralPeopleError):
            pairs += _embed(embedder, [(clip, each) for each in depth_subjects(clip)])
        else:
            pairs.append((clip, result))
    return [(clip, result, None) for clip, result in pairs]


def _embed(
    embedder: Embedder, found: Sequence[tuple[Clip, Clip | InputError]]
) -> list[tuple[Clip, Embedding | InputError]]:
    """Each subject that was found in a clip with its embedding, or that clip with its fault."""
    results = iter(try_embed(embedder, [each for _, each in found if isinstance(each, Clip)]))
    return [
        (each, next(results)) if isinstance(each, Clip) else (clip, each) for clip, each in found
    ]


def answer_all(
    roster: Roster,
    subjects: Sequence[Subject],
    camera: str | None,
    rate: float,
    closed_set: bool,
    advice: str,
) -> list[Identification]:
    """Judges each subject beside those in view with it. A track of two people gets no name."""
    company = in_view_together([clip for clip, _, _ in subjects])
    sets = {at: x.vectors for at, (_, x, _) in enumerate(subjects) if isinstance(x, Embedding)}
    vectors, answers = {at: centroid(own) for at, own in sets.items()}, {}
    for at, (clip, result, when) in enumerate(subjects):
        if isinstance(result, InputError):
            answers[at] = Identification.from_fault(clip, result)
            continue
        others, needed = [each for each in company[at] if each in sets], advice
        verdict = decide(roster, vectors[at], camera, rate, [vectors[each] for each in others])
        beside, is_named_track = [sets[each] for each in others], when and verdict.status == "known"
        if closed_set:
            verdict = replace(verdict, status="known", threshold=-1.0)
        elif is_named_track and Likeness.is_joined(sets[at], beside, roster.strangers):
            verdict = replace(verdict, status="unsure", threshold=1.0)
            needed = (
                f"keras-reid scan {shlex.quote(str(clip.path))} --gallery GALLERY --out DIR"
                "  # splits tracks that pass from one person to another"
            )
        answers[at] = replace(Identification.from_verdict(clip, verdict, needed), times=when)
    return [answer for _, answer in sorted(one_at_a_time(answers, company).items())]
