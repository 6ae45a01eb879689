"""Whether `watch`'s repeated questions name more strangers than one question does, on WARD.

    python -m benchmarks.lingering

Five people are enrolled, and four others are in view. Someone is asked about after 2, 3, 6 and 12
of their frames, or only after all 12.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import data_folder, print_table
from data_pipelines.datasets.dataset import read_tracklets
from data_pipelines.video.reading import read_frames
from data_pipelines.windows import spread
from keras_reid import open_model
from keras_reid.matching.decision import decide
from keras_reid.matching.roster import Roster
from keras_reid.matching.similarity import centroid
from keras_reid.scenes.watching import SHARE

_SEEN, _RATES = (2, 3, 6, 12), (0.05, 0.2)


def main() -> None:
    """Prints the table."""
    model, vectors = open_model("video"), {}
    for each in read_tracklets(data_folder() / "ward/fold0.csv"):
        frames = list(read_frames(each.clip))
        chosen = (frames[at] for at in spread(len(frames), _SEEN[-1]))
        vectors[each.person, each.camera] = np.array([model.embed(x).vectors[0] for x in chosen])
    people, cameras = (sorted(set(names)) for names in zip(*vectors, strict=True))

    def chances(seed: int, is_across: bool) -> Iterator[list[float | None]]:
        rng = np.random.default_rng(seed)
        order, pair = rng.permutation(people).tolist(), rng.permutation(cameras).tolist()
        known = np.array([centroid(vectors[x, pair[0]]) for x in order[:5]])
        camera = pair[is_across]
        roster = Roster(order[:5], pair[:1] * 5, known, {}, model.card.strangers)
        company = [centroid(vectors[each, camera]) for each in order[5:9]]
        for person in order[9:]:
            means = (centroid(vectors[person, camera][:count]) for count in _SEEN)
            yield [decide(roster, mean, camera, company=company).chance for mean in means]

    rows = []
    for name, is_across in (("The same", False), ("Another", True)):
        found = np.array([each for seed in range(60) for each in chances(seed, is_across)])
        for rate in _RATES:
            named = found[:, -1] < rate, (found < SHARE * rate).any(axis=1)
            rows.append([name, f"{rate:.0%}", *(f"{each.mean():.1%}" for each in named)])
    print_table(["Camera", "Rate", "Strangers named by one question", "By four"], rows)


if __name__ == "__main__":
    main()
