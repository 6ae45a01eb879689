"""`track`, `scan` and `search` on real footage. The scores of tracks are TrackEval's.

    pip install --no-deps trackeval    # It would bring a second OpenCV.
    python -m benchmarks.scenes OUT

`benchmarks.scenes_speed` has the times.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.derived_scenes import enlarged, handheld, mosaic
from benchmarks.harness import data_folder, print_table
from data_pipelines.mot import read_tracks
from data_pipelines.records import Clip, Track
from data_pipelines.video.cropping import crop
from data_pipelines.video.reading import read_frames
from keras_reid import Scan, open_model, scan_videos, search_scan, track_video
from keras_reid.detection.boxes import overlaps, purities
from keras_reid.embedding.embedder import Embedder

PETS, ROOM = "pets2009/s2l1.avi", "scenes/one-by-one.mp4"
ANNOTATED = ("scenes/tud-campus.mp4", "scenes/tud-stadtmitte.mp4", PETS)


def by_frame(tracks: Sequence[Track]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Each frame's indices into `tracks`, and their boxes."""
    rows = defaultdict(list)
    for index, track in enumerate(tracks):
        for frame, box in zip(track.frames, track.boxes, strict=True):
            rows[frame].append((index, *box))
    tables = {frame: np.array(own) for frame, own in rows.items()}
    split = {frame: (own[:, 0].astype(int), own[:, 1:]) for frame, own in tables.items()}
    return defaultdict(lambda: (np.zeros(0, int), np.zeros((0, 4))), split)


def score(truth: Sequence[Track], found: Sequence[Track]) -> dict[str, float]:
    """HOTA, IDF1 and CLEAR's recall and precision, in percent."""
    from trackeval.metrics import CLEAR, HOTA, Identity

    true, own = by_frame(truth), by_frame(found)
    frames = range(max(*true, *own) + 1)
    data = {
        "num_timesteps": len(frames),
        "similarity_scores": [overlaps(true[x][1], own[x][1]) for x in frames],
    }
    for name, tracks, table in (("gt", truth, true), ("tracker", found, own)):
        data[f"num_{name}_ids"] = len(tracks)
        data[f"num_{name}_dets"] = sum(len(track.frames) for track in tracks)
        data[f"{name}_ids"] = [table[frame][0] for frame in frames]
    quiet = {"PRINT_CONFIG": False}
    clear = CLEAR(quiet).eval_sequence(data)
    return {
        "HOTA": 100 * HOTA().eval_sequence(data)["HOTA"].mean(),
        "IDF1": 100 * Identity(quiet).eval_sequence(data)["IDF1"],
        "Recall": 100 * clear["CLR_Re"],
        "Precision": 100 * clear["CLR_Pr"],
    }


def passages(scan: Scan) -> list[Track]:
    """The scan's tracks, each under the id of the person whom the scan took it for."""
    return [scan.shelf(name).track(n, x.id) for x in scan.people for name, n in x.passages]


def votes(tracks: Sequence[Track], others: Sequence[Track]) -> list[Counter[int]]:
    """For each track, in how many frames each number among `others` fits it best."""
    own, theirs = by_frame(tracks), by_frame(others)
    counts: list[Counter[int]] = [Counter() for _ in tracks]
    for frame, (indices, boxes) in own.items():
        for index, row in zip(indices, overlaps(boxes, theirs[frame][1]), strict=True):
            if row.max(initial=0) >= 0.5:
                counts[index][others[theirs[frame][0][row.argmax()]].number] += 1
    return counts


def _most(counts: Counter[int]) -> int | None:
    return max(counts, key=counts.__getitem__, default=None)


def pets_truth(data: Path) -> tuple[list[Track], dict[int, str]]:
    """The true tracks, and the model-labelled person of each number."""
    with (data / "pets2009/people.csv").open() as file:
        who = {int(row["track"]): row["person"] for row in csv.DictReader(file)}
    return read_tracks(data / "pets2009/s2l1.txt"), who


def pets(data: Path, scan: Scan, model: Embedder) -> Iterator[tuple[str, object]]:
    """Returns that were joined, ids that hold two people, and searches that were right."""
    (truth, who), found = pets_truth(data), passages(scan)
    ids = {x.number: _most(y) for x, y in zip(truth, votes(truth, found), strict=True)}
    visits, members = defaultdict(list), defaultdict(set)
    for track in sorted(truth, key=lambda each: each.frames[0]):
        visits[who[track.number]].append(track)
    shown = [who.get(_most(counts) or 0) for counts in votes(found, truth)]
    for track, person in zip(found, shown, strict=True):
        members[track.number] |= {person} - {None}
    returns = [pair for own in visits.values() for pair in pairwise(own)]
    joined = sum(ids[a.number] == ids[b.number] for a, b in returns)
    yield "People", len(scan.people)
    yield "Returns joined", f"{joined} of {len(returns)}"
    yield "Ids whose tracks are of different people", sum(len(x) > 1 for x in members.values())

    def is_found(person: str, picture: np.ndarray | None) -> bool:
        ranked = [each.id for each in search_scan(scan, picture, model)]
        stranger = next(at for at, x in enumerate(ranked) if members[x] - {person})
        return {ids[each.number] for each in visits[person][1:]} <= set(ranked[:stranger])

    # The best query is the true box that others overlap least, nearest the middle of a first visit.
    table, best, others = by_frame(truth), [], []
    firsts = {person: own[0] for person, own in visits.items() if len(own) > 1}
    chosen = {}
    for person, first in firsts.items():
        index, middle = truth.index(first), np.mean(first.frames)
        pure = {x: purities(table[x][1])[table[x][0] == index].item() for x in first.frames}
        chosen[person] = max(pure, key=lambda x: (pure[x], -abs(x - middle)))
    for frame, pixels in enumerate(read_frames(Clip(data / PETS))):
        for person, first in (each for each in firsts.items() if frame in each[1].frames):
            box = first.boxes[first.frames.index(frame)]
            picture = crop(pixels, box, round(box[3]), round(box[2]))
            best += [is_found(person, picture)] if frame == chosen[person] else []
            others += [is_found(person, picture)] if frame % 10 == 0 else []
    yield "Searches with every other visit above every stranger", f"{sum(best)} of {len(best)}"
    yield "The same from every tenth frame, hidden or not", f"{sum(others)} of {len(others)}"


def main() -> None:
    """Prints the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out, data, model = parser.parse_known_args()[0].out, data_folder(), open_model("video")
    out.mkdir(exist_ok=True)
    if not (out / "mosaic.txt").exists():
        handheld(data / ANNOTATED[1], out / "handheld.mp4")
        enlarged(data / ANNOTATED[1], out / "enlarged.mp4")
        mosaic(data / ANNOTATED[1], out / "mosaic.mp4")
    videos = [
        *(data / name for name in ANNOTATED),
        *(out / f"{name}.mp4" for name in ("handheld", "enlarged", "mosaic")),
    ]
    scores = {}
    for video in videos:
        track_video(video, found := out / f"{video.stem}.found.txt", model)
        scores[video] = score(read_tracks(video.with_suffix(".txt")), read_tracks(found))
    scans = {x: scan_videos(data / x, out / Path(x).stem, model=model) for x in (PETS, ROOM)}
    names = ("IDF1", "HOTA", "Recall", "Precision")
    rows = [[x.stem, *(f"{own[name]:.1f}" for name in names)] for x, own in scores.items()]
    means = (np.mean([scores[data / x][name] for x in ANNOTATED]) for name in names)
    rows.insert(len(ANNOTATED), ["Mean of those three", *(f"{mean:.1f}" for mean in means)])
    print_table(["Video", *names], rows)
    print_table(["PETS", ""], pets(data, scans[PETS], model))
    print_table(["one-by-one", ""], [("People", len(scans[ROOM].people))])


if __name__ == "__main__":
    main()
