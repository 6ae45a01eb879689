"""The synthetic crops that the ready model learns from, filmed as it goes."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np

from data_pipelines.parallel import map_in_processes
from data_pipelines.synthetic.crowd.sites import film_site

SEED = 0
CAMERAS = 4
_LOOK_ALIKES = 0.5
_REMEMBERED = 512

Crops = dict[str, np.ndarray]
"""`frames` and their `parts`: `CAMERAS` in a row of each person."""


def filmed(sites: range, people: int, size: tuple[int, int], workers: int) -> Iterator[Crops]:
    """The crops of `sites` with `people` at each, in order, from `workers` processes."""
    return map_in_processes(partial(_film, people=people, size=size), sites, workers)


def batches(sites: Iterator[Crops], count: int) -> Iterator[tuple[Crops]]:
    """Batches of one new site and `count - 1` earlier ones, which need no filming."""
    rng = np.random.default_rng(SEED)
    seen = deque((next(sites) for _ in range(count - 1)), _REMEMBERED)
    for site in sites:
        chosen = [site, *(seen[index] for index in rng.permutation(len(seen))[: count - 1])]
        batch = {name: np.concatenate([each[name] for each in chosen]) for name in site}
        yield (batch,)
        seen.append(site)


def _film(site: int, people: int, size: tuple[int, int]) -> Crops:
    *_, frames, parts = zip(
        *film_site(SEED, site, people, CAMERAS, 1, size, _LOOK_ALIKES), strict=True
    )
    return {"frames": np.concatenate(frames), "parts": np.concatenate(parts)}
