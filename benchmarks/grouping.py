"""How many returns `scan`'s grouping joins on WARD, and how many people it wrongly merges.

    python -m benchmarks.grouping

Half of the people come twice. Under one camera, their visits are the first and the last third of
a clip. Across two, they are whole clips.
"""

import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.video.reading import read_frames
from data_pipelines.windows import spread
from keras_reid import open_model
from keras_reid.matching.decision import DEFAULT_RATE
from keras_reid.matching.similarity import centroid
from keras_reid.scenes.grouping import Appearance, group

_FRAMES = 4


def main() -> None:
    """Prints the table."""
    model, thirds = open_model("video"), {}
    for each in read_tracklets(data_folder() / "ward/fold0.csv"):
        frames = list(read_frames(each.clip))
        parts = frames[: len(frames) // 3], frames[-(len(frames) // 3) :]
        samples = ([part[at] for at in spread(len(part), _FRAMES)] for part in parts)
        thirds[each.person, each.camera] = np.array(
            [centroid(model.embed(sample).vectors) for sample in samples]
        )
    people, cameras = (sorted(set(names)) for names in zip(*thirds, strict=True))

    def trial(count: int, is_across: bool, seed: int) -> tuple[float, float]:
        rng, found, who = np.random.default_rng(seed), [], []
        order = rng.permutation(cameras)
        for at, person in enumerate(rng.permutation(people)[:count]):
            for visit in (0, 1) if at < count // 2 else (at % 2,):
                camera = order[visit * is_across]
                own, span = thirds[person, camera], np.full((1, 2), len(found))
                vector, weight = (centroid(own), 2) if is_across else (own[visit], 1)
                found.append(Appearance(camera, len(found), camera, span, vector, weight * _FRAMES))
                who.append(person)
        labels = group(found, model.card.strangers, DEFAULT_RATE).people
        pieces = len(set(zip(labels, who, strict=True)))
        return (len(found) - pieces) / (count // 2), (pieces - len(set(labels))) / count

    rows = []
    for count in (2, 6, 20, 70):
        seeds = range(max(480 // count, 10))
        shares = [np.mean([trial(count, x, seed) for seed in seeds], 0) for x in (False, True)]
        rows.append([count, *(f"{share:.1%}" for share in np.concatenate(shares))])
    header = ["People", "One camera: joined", "Merged", "Two cameras: joined", "Merged"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
