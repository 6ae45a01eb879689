"""Adding a site's clips to the statistics that a ready model was fitted on.

The features come whitened: the prior says that their mean is zero, that they vary alike within a
person, and how much each varies over everyone. A covariance takes about as many examples to
measure as it has effective dimensions, so the prior counts as that many, and the site as what it
holds. A few people therefore nudge the model, and hundreds decide it.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from data_pipelines.records import Tracklet
from keras_reid.metric.moments import person_blocks
from keras_reid.metric.whitening import components


def adapt(
    variances: np.ndarray, clips: Sequence[np.ndarray], tracklets: Sequence[Tracklet], width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Finds `mean` and `kernel`, to be applied as `(features - mean) @ kernel`.

    Args:
        variances: (size,), the prior's over everyone.
        clips: Each clip's features, (frames, size). With none, the answer is the prior's.
        tracklets: Each clip's camera and person, either of which may be missing.
        width: How many components to keep.
    """
    if not clips:
        return 0 * variances, np.eye(len(variances), width) * _gains(variances, 0)[:, None]
    site = _Site(np.asarray(variances, float), clips, tracklets)
    kernel = site.kernel(site.people, width)
    if site.is_unnamed.any():
        kernel = site.kernel(site.link(kernel), width)
    return site.mean, kernel


class _Site:
    """What can be measured of a site's clips before it is settled who is in them."""

    def __init__(
        self, variances: np.ndarray, clips: Sequence[np.ndarray], tracklets: Sequence[Tracklet]
    ) -> None:
        self._variances = variances
        self._prior = variances.sum() ** 2 / np.square(variances).sum()
        self._cameras = _numbered([each.camera or "" for each in tracklets])
        self.is_unnamed = np.array([not each.person for each in tracklets])
        self._brevity = float(np.mean([min(2 / len(clip), 1) for clip in clips]))
        named = _numbered([each.person for each in tracklets])
        self.people = np.where(self.is_unnamed, len(clips) + np.arange(len(clips)), named)

        means = np.stack([clip.mean(axis=0, dtype=float) for clip in clips])
        evidence = self._prior, len(set(self.people))
        spread = np.average([variances.sum(), means.var(axis=0).sum()], weights=evidence)
        self.mean = _believed_mean(means, self.people, spread)
        offsets = np.zeros_like(means)
        for camera in np.unique(self._cameras):
            own = self._cameras == camera
            offsets[own] = _believed_mean(means[own] - means.mean(axis=0), self.people[own], spread)
        self._clips = means - self.mean - offsets

        # Frames show nothing of what changes between visits, so at most they equal the prior.
        frames = np.zeros((len(variances),) * 2)
        for rows, _ in person_blocks(clips, np.arange(len(clips)), _deviations):
            frames += rows.T @ rows
        frames *= self._prior / (self._prior + len(clips))
        self._nuisance = self._prior * np.eye(len(variances)) + frames + offsets.T @ offsets

    def kernel(self, people: np.ndarray, width: int) -> np.ndarray:
        """The projection, if `people` numbers who is in each clip."""
        _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
        centres = np.zeros((len(counts), len(self._variances)))
        np.add.at(centres, person, self._clips / counts[person, None])
        changes = self._clips - centres[person]
        within = (self._nuisance + changes.T @ changes) / (self._prior + len(people) - len(counts))

        # One clip cannot tell a person from their pose and their background.
        centres = centres[counts > 1]
        evidence = self._prior + len(centres)
        between = (self._prior * np.diag(self._variances) + centres.T @ centres) / evidence
        projection, variances = components(within, between, width)
        return projection * _gains(variances, self._brevity * len(centres) / evidence)

    def link(self, kernel: np.ndarray) -> np.ndarray:
        """`people`, where unnamed clips that are nearest to each other across cameras are one.

        Under a camera with one clip anyone is nearest, so they must also beat what chance gives
        among so many cameras. The closest are joined first, never two of one camera.
        """
        vectors = self._clips @ kernel
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
        cameras = np.where(self.is_unnamed, self._cameras, -1)
        groups = [np.flatnonzero(cameras == each) for each in np.unique(cameras[self.is_unnamed])]
        count = len(vectors)
        squares = max(np.square(vectors.T @ vectors).sum() - count, 0) / max(count**2 - count, 1)
        chance = np.sqrt(2 * np.log(len(groups)) * squares)
        links: list[tuple[float, int, int]] = []
        for one, other in combinations(groups, 2):
            scores = vectors[one] @ vectors[other].T
            best = scores.argmax(axis=1)
            rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(one)))
            rows = rows[scores[rows, best[rows]] > chance]
            links += zip(scores[rows, best[rows]], one[rows], other[best[rows]], strict=True)

        people = self.people.copy()
        for _, *pair in sorted(links, reverse=True):
            first, second = (people == people[each] for each in pair)
            if not set(cameras[first]) & set(cameras[second]):
                people[second] = people[pair[0]]
        return people


def _gains(variances: np.ndarray, ranking: float) -> np.ndarray:
    """How much each component counts, from its variance between people over that within one.

    The power 1 ranks best where the variances are right, and 2 sets a true match furthest from the
    spread of strangers. The prior lies halfway. `ranking` moves it to the first, which suits a site
    that has measured its own variances, on clips so brief that ranking is the harder part.
    """
    return np.sqrt(variances / (variances + 1) ** (1.5 - 0.5 * ranking))


def _believed_mean(rows: np.ndarray, people: np.ndarray, spread: float) -> np.ndarray:
    """The mean, less the part that chance explains in so few people (James and Stein, 1961)."""
    mean = rows.mean(axis=0)
    return mean * max(1 - spread / len(set(people)) / (mean @ mean + 1e-12), 0)


def _deviations(clip: np.ndarray) -> np.ndarray:
    """Rows whose outer products sum to the clip's covariance, so that each clip counts once."""
    return (clip - clip.mean(axis=0)) / len(clip) ** 0.5


def _numbered(names: list[str]) -> np.ndarray:
    return np.unique(names, return_inverse=True)[1]
