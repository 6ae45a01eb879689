"""A gallery's answer about one clip."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from data_pipelines.errors import InputError, NoPersonError
from data_pipelines.records import Clip
from keras_reid.matching.decision import Candidate, Verdict


@dataclass(frozen=True)
class Identification:
    """Who is in a clip.

    Attributes:
        clip: The clip that was asked about.
        status: `known`, `unknown` or `unsure` if the gallery was searched. `no-person` if the
            clip shows nobody usable, and `unreadable` if it could not be read.
        candidates: The closest people, best first, whether or not any is close enough.
        threshold: The score that the first candidate had to reach.
        chance: The share of strangers who would score as high, where the gallery can tell.
        advice: The command that would settle an `unsure` answer.
        fault: Why there was no search.
        times: When a track begins and ends, in seconds.
    """

    clip: Clip
    status: Literal["known", "unknown", "unsure", "no-person", "unreadable"]
    candidates: tuple[Candidate, ...] = ()
    threshold: float | None = None
    chance: float | None = None
    advice: str | None = None
    fault: InputError | None = None
    times: tuple[float, float] | None = None

    @classmethod
    def from_verdict(cls, clip: Clip, verdict: Verdict, advice: str) -> Self:
        """The rule's answer, with `advice` if it needs that."""
        needed = advice if verdict.status == "unsure" else None
        return cls(
            clip, verdict.status, verdict.candidates, verdict.threshold, verdict.chance, needed
        )

    @classmethod
    def from_fault(cls, clip: Clip, fault: InputError) -> Self:
        """The answer for a clip that could not be embedded."""
        is_empty = isinstance(fault, NoPersonError)
        return cls(clip, "no-person" if is_empty else "unreadable", fault=fault)

    @property
    def person(self) -> str | None:
        """The name, if `status` is `known`."""
        return self.candidates[0].person if self.status == "known" else None

    @property
    def score(self) -> float | None:
        """The first candidate's similarity, if the gallery was searched."""
        return self.candidates[0].score if self.candidates else None

    @property
    def error(self) -> str | None:
        """The fault, in words."""
        return str(self.fault) if self.fault else None

    def to_dict(self) -> dict[str, Any]:
        """The answer, ready for JSON. A track's has its first box, and its frames from 1."""
        when: dict[str, Any] = {}
        if track := self.clip.track:
            when["frames"] = [track.frames[0] + 1, track.frames[-1] + 1]
            when["box"] = [float(side) for side in track.boxes[0]]
        if self.times:
            when["start"], when["end"] = self.times
        return {
            "clip": str(self.clip),
            "track": self.clip.track and self.clip.track.number,
            "status": self.status,
            "person": self.person,
            "score": self.score,
            "threshold": self.threshold,
            "chance": self.chance,
            "candidates": [asdict(candidate) for candidate in self.candidates],
            "advice": self.advice,
            "error": self.error,
        } | when

    def __str__(self) -> str:
        if not self.candidates:
            return f"{self.clip}: {self.status}"
        # Names are always in quotes, so that none can pass for a status.
        closest = "" if self.person else f"{self.status}; closest is "
        answer = f'{self.clip}: {closest}"{self.candidates[0].person}" ({in_words(self.chance)})'
        if not ((track := self.clip.track) and self.times):
            return answer
        if len(track.frames) == 1:
            return answer + ", at x={:.0f}, y={:.0f}".format(*track.boxes[0])
        return answer + ", {:.1f} to {:.1f} s".format(*self.times)


def in_words(chance: float | None) -> str:
    """A `chance`, for people to read."""
    if chance is None:
        return "too few people seen to tell how strangers score"
    if chance > 0.5:
        return "most strangers would score as high"
    return (
        f"{f'{chance:.1%}' if chance >= 0.001 else 'under 0.1%'} of strangers would score as high"
    )


def in_view_together(clips: Sequence[Clip]) -> list[list[int]]:
    """For each clip, the indices of the tracks that share a frame with it: other people."""
    company: list[list[int]] = [[] for _ in clips]
    tracks = sorted((c.track.frames, index) for index, c in enumerate(clips) if c.track)
    current: dict[int, set[int]] = {}
    for frames, index in tracks:
        current = {other: own for other, own in current.items() if max(own) >= frames[0]}
        for other, own in current.items():
            if _is_beside(clips[index], clips[other]) and not own.isdisjoint(frames):
                company[index].append(other)
                company[other].append(index)
        current[index] = set(frames)
    return company


def _is_beside(one: Clip, other: Clip) -> bool:
    return (one.path, one.files) == (other.path, other.files) and one.track != other.track


def one_at_a_time(
    answers: Mapping[int, Identification], company: Sequence[Sequence[int]]
) -> dict[int, Identification]:
    """Where tracks in view together got one name, only the closest keeps it."""
    settled: dict[int, Identification] = {}
    for index in sorted(answers, key=lambda index: -(answers[index].score or 0)):
        answer = answers[index]
        taken = {settled[other].person for other in company[index] if other in settled}
        is_taken = answer.person and answer.person in taken
        settled[index] = replace(answer, status="unknown", threshold=1.0) if is_taken else answer
    return settled
