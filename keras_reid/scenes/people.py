"""From a scan's appearances to its people, with their visits and their names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from data_pipelines.records import Clip
from data_pipelines.windows import spread
from keras_reid.gallery.gallery import Gallery
from keras_reid.gallery.identification import Identification, one_at_a_time
from keras_reid.matching.similarity import unit
from keras_reid.scenes.grouping import Appearance, Grouping, together
from keras_reid.scenes.records import Person, Video, Visit
from keras_reid.scenes.shelf import join_spans

_MOST_COMPANY = 256


def list_people(
    appearances: Sequence[Appearance],
    grouping: Grouping,
    videos: Sequence[Video],
    gallery: Gallery | None,
    rate: float | None,
) -> Iterator[Person]:
    """Numbers the people from 1, in the order of `appearances`, and asks the gallery about each."""
    rows: dict[int, list[int]] = defaultdict(list)
    for row, label in enumerate(grouping.people):
        rows[label].append(row)
    people = [[appearances[row] for row in own] for own in rows.values()]
    kin = np.array([grouping.kin[own[0]] for own in rows.values()])
    answers: Mapping[int, Identification] = {}
    if gallery and people:
        place, beside = {label: at for at, label in enumerate(rows)}, together(appearances)
        met = [set(grouping.people[beside[own].any(axis=0)]) for own in rows.values()]
        company = [[place[label] for label in labels] for labels in met]
        answers = one_at_a_time(dict(enumerate(_ask(gallery, people, kin, rate))), company)
    for at, own in enumerate(people):
        answer = answers.get(at)
        yield Person(
            id=at + 1,
            **({key: getattr(answer, key) for key in ("person", "status", "score") if answer}),
            resembles=[other + 1 for other in np.flatnonzero(kin == kin[at]) if other != at],
            visits=[visit for video in videos for visit in _visits(own, video)],
            passages=[(each.video, each.number) for each in own],
        )


def looks(appearances: Sequence[Appearance]) -> dict[str, np.ndarray]:
    """One person's unit vector in each camera, beginning with the one that saw most of them."""
    seen: Counter[str] = Counter()
    for each in appearances:
        seen.update({each.camera: each.weight})
    return {
        camera: unit(np.sum([x.weight * x.vector for x in appearances if x.camera == camera], 0))
        for camera, _ in seen.most_common()
    }


def _ask(
    gallery: Gallery, people: list[list[Appearance]], kin: np.ndarray, rate: float | None
) -> Iterator[Identification]:
    """One question for each person, however often they came. The others stand for the camera."""
    seen = [looks(own) for own in people]
    for own, label in zip(seen, kin, strict=True):
        camera, vector = next(iter(own.items()))
        others = [x[camera] for x, of in zip(seen, kin, strict=True) if camera in x and of != label]
        company = [others[at] for at in spread(len(others), _MOST_COMPANY)]
        yield gallery.judge(Clip(Path(camera)), vector, rate, camera, company)


def _visits(appearances: Sequence[Appearance], video: Video) -> Iterator[Visit]:
    if spans := [each.spans for each in appearances if each.video == video.name]:
        for first, last in join_spans(np.concatenate(spans), video.fps).tolist():
            start, end = (round(frame / video.fps, 2) for frame in (first, last + 1))
            yield Visit(video=video.path, start=start, end=end)
