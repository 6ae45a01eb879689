"""The video model's projection, in closed form."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from data_pipelines.settings import Settings
from keras_reid.metric.moments import Moments
from keras_reid.metric.whitening import fit_whitening, whiten


class StripeWhitening(Settings):
    """Whitens features that are pooled in stripes by how they vary within one person.

    A few dozen people span too few directions to tell which of thousands will separate new
    ones. But a colour or a texture that tells shirts apart tells trousers apart too, so the
    channels are chosen first, with each person's stripe as a class of its own. The whole vector
    is whitened after that.

    Attributes:
        shrinkage: How far the whole vector's covariance is pulled towards the identity.
        channel_shrinkage: The same for the channels. Null leaves that first step out.
        frame_weight: How much differences within a clip count beside those between clips. A
            snippet averages the former away, so they matter less.
        damping: Components are divided by their variance to this power, so that the few which
            separate the training people best do not drown the rest.
    """

    shrinkage: float = Field(0.1, gt=0, le=1)
    channel_shrinkage: float | None = Field(0.2, gt=0, le=1)
    frame_weight: float = Field(0.4, gt=0, le=1)
    damping: float = Field(0.1, ge=0, le=0.5)

    def fit(
        self, clips: Sequence[np.ndarray], labels: np.ndarray, width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fits clips of (frames, stripes, channels) with a label each, a few people at a time.

        Returns:
            `mean` and `kernel`, to be applied as `(flattened features - mean) @ kernel`.
        """
        stripes = clips[0].shape[1]
        mean = sum(clip.sum(axis=0, dtype=np.float64) for clip in clips) / sum(map(len, clips))
        chosen = self.choose_channels(clips, labels, math.ceil(width / stripes))

        def rows(clip: np.ndarray) -> np.ndarray:
            steadied = self._steadied(clip)
            return (steadied if chosen is None else steadied @ chosen).reshape(len(clip), -1)

        _, kernel, variances = fit_whitening(clips, labels, width, self.shrinkage, rows)
        kernel = kernel * np.maximum(variances, 1, dtype=np.float32) ** -self.damping
        if chosen is not None:
            kernel = (chosen @ kernel.reshape(stripes, -1, width)).reshape(-1, width)
        return np.ravel(mean).astype(np.float32), kernel

    def choose_channels(
        self, clips: Sequence[np.ndarray], labels: np.ndarray, most: int
    ) -> np.ndarray | None:
        """(channels, up to `most`), or None if that step is left out."""
        if not self.channel_shrinkage:
            return None
        stripes = (
            Moments.of_clips([clip[:, stripe] for clip in clips], labels, self._steadied).centred()
            for stripe in range(clips[0].shape[1])
        )
        moments = sum(stripes, next(stripes))
        # Maps from different depths differ in scale, and shrinkage treats channels alike.
        spread = np.sqrt(moments.variances)
        spread += 0.2 * spread.mean() + 1e-6
        kept = min(most, len(spread))
        chosen = whiten(moments.scaled(1 / spread), kept, self.channel_shrinkage).projection
        return (chosen / spread[:, None]).astype(np.float32)

    def _steadied(self, clip: np.ndarray) -> np.ndarray:
        share = self.frame_weight**0.5
        return share * clip + (1 - share) * clip.mean(axis=0)
