"""Unit vectors whose product tells how near two points are (Rahimi and Recht, 2007).

Bodies differ in few ways, so the direction from a few enrolled people to a stranger often points at
one of them. Only the distance shows that it is someone else.
"""

import numpy as np
from scipy.stats import ortho_group

from keras_reid.metric.moments import Moments
from keras_reid.metric.whitening import components


def draw_waves(size: int, count: int, seed: int) -> np.ndarray:
    """(size, count) standard normal frequencies. Being at right angles makes them less noisy."""
    rng = np.random.default_rng(seed)
    bases = [ortho_group.rvs(size, random_state=rng) for _ in range(-(-count // size))]
    return (np.hstack(bases)[:, :count] * np.sqrt(rng.chisquare(size, count))).astype(np.float32)


def phases(waves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A kernel and a bias. The cosines of their output, scaled to unit length, are the vectors.

    Those of two points a distance d apart have a product of about exp(-d² / 2).
    """
    return np.tile(waves, 2), np.repeat([0, np.pi / 2], waves.shape[1]).astype(np.float32)


def metric(variances: np.ndarray, site: Moments | None = None) -> np.ndarray:
    """A map under which people vary by 1 in all, and each direction counts as far as it is sure.

    Args:
        variances: Of each trait between people, where one person's views vary by 1.
        site: Of the mean traits of clips. Whatever changes between one person's clips there counts
            for less. Nothing counts for more, since a few clips never show all that can change.
    """
    noise = np.eye(len(variances))
    if site:
        noise += site.within / max(site.count - site.classes, len(variances))
    directions, ratios = components(noise, np.diag(variances), len(variances))
    shares = ratios / (1 + ratios)
    return directions * np.sqrt(shares / (shares @ ratios))
