"""Light on a figure, and what a lens, a sensor and an encoder make of a picture."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from data_pipelines.synthetic.crowd.fabrics import SWATCH, noise
from data_pipelines.synthetic.crowd.tubes import CANVAS, STATURE, Sight

_GAMMA = 2.2
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Light:
    """The light in one place.

    Attributes:
        direction: A unit vector towards the sun or the lamp, with z towards the camera.
        direct: Its RGB strength.
        ambient: The RGB strength of the light from all around.
        sheen: How much surfaces glint.
        shadow: Where a shadow's edge crosses the body, in statures above the hips.
    """

    direction: np.ndarray
    direct: np.ndarray
    ambient: np.ndarray
    sheen: float
    shadow: float

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """Overcast, indoors or in full sun."""
        direction = rng.normal((0, 1, 0.3), (0.8, 0.3, 0.7))
        sun = rng.uniform(0.8, 2.2) if rng.random() < 0.35 else rng.uniform(0.15, 0.8)
        warmth = np.exp(rng.normal(0.04, 0.05) * np.array([1, 0, -1]))
        return cls(
            direction=direction / np.linalg.norm(direction),
            direct=sun * warmth,
            ambient=(1.05 - 0.28 * sun) / warmth,
            sheen=rng.uniform(0, 0.03),
            shadow=rng.uniform(-0.4, 0.4) if rng.random() < 0.15 else -1,
        )

    def on(self, sight: Sight, rng: Generator) -> np.ndarray:
        """The lit colours of `sight`'s pixels, with folds that fall anew each time."""
        texels = (sight.texels + rng.integers(SWATCH, size=2)) % SWATCH
        folds = _folds()[rng.integers(len(_folds())), texels[:, 0], texels[:, 1]]
        folds = folds * (rng.uniform(0.4, 1.3) * sight.creases[:, None])
        normals = sight.normals + 0.3 * folds
        height = (CANVAS[0] / 2 - sight.pixels // CANVAS[1]) / STATURE
        lit = (normals @ self.direction).clip(0) / (1 + np.exp(40 * (self.shadow - height)))
        sky = (0.8 + 0.25 * normals[:, 1] + 0.15 * normals[:, 2] + 0.2 * height).clip(0.1)
        light = np.outer(lit, self.direct) + np.outer(sky, self.ambient)
        light *= (_openness(sight) * np.exp(0.13 * folds[:, 2]))[:, None]
        glint = self.sheen * (np.square(lit) + np.square(1 - sight.normals[:, 2]))
        return (sight.colours.clip(0, 1) ** _GAMMA * light + glint[:, None]) ** (1 / _GAMMA)


@dataclass(frozen=True)
class Sensor:
    """A camera's faults.

    Attributes:
        mixing: (3, 3), its exposure, white balance and saturation.
        gamma: The power of its tone curve.
        haze: Its RGB black level. Below zero, shadows are crushed.
        height: How many pixels tall a person is, about.
        blur: The spread of its lens, in pixels.
        sharpening: How much it enhances edges.
        grain: The spread of its noise.
        quality: Its JPEG quality.
    """

    mixing: np.ndarray
    gamma: float
    haze: np.ndarray
    height: float
    blur: float
    sharpening: float
    grain: float
    quality: int

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """Mostly ordinary; now and then dim, or grey."""
        is_dim, is_grey = rng.random(2) < (0.08, 0.04)
        exposure = rng.uniform(0.3, 0.6) if is_dim else np.exp(rng.normal(0.04, 0.17))
        cast = rng.normal(0, 0.06) * np.array([1, 0, -1]) + rng.normal(0, 0.025, 3)
        saturation = 0 if is_grey else np.exp(rng.normal(-0.05, 0.22))
        mixing = (_LUMA + saturation * (np.eye(3) - _LUMA)) * np.exp(cast * (not is_grey))[:, None]
        return cls(
            mixing=(exposure * mixing).astype(np.float32),
            gamma=float(np.exp(rng.normal(0, 0.17))),
            haze=rng.normal(0.01, 0.045) * exposure + rng.normal(0, 0.01, 3) * (not is_grey),
            height=float(np.exp(rng.uniform(np.log(52), np.log(340)))),
            blur=rng.uniform(0.25, 0.75),
            sharpening=rng.uniform(0, 1.2) * (rng.random() < 0.4),
            grain=rng.uniform(0, 0.02),
            quality=int(rng.integers(35, 98)),
        )

    def record(self, picture: np.ndarray, gain: float, scale: float, rng: Generator) -> np.ndarray:
        """RGB bytes of `picture`, with the exposure times `gain` and the size times `scale`."""
        shrink = min(scale * self.height / len(picture), 1)
        picture = cv2.GaussianBlur(picture, (0, 0), 0.55)
        if rng.random() < 0.15:  # Motion.
            picture = cv2.blur(picture, (int(rng.integers(2, 6)), 1))
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        picture = cv2.GaussianBlur(picture, (0, 0), self.blur)
        picture += self.sharpening * (picture - cv2.GaussianBlur(picture, (0, 0), 1.2))
        picture = cv2.transform(picture, gain * self.mixing).clip(0, 1) ** self.gamma
        picture = self.haze + (1 - self.haze) * picture
        picture += self.grain * rng.standard_normal((*picture.shape[:2], 1), np.float32)
        pixels = (255 * picture[..., ::-1]).clip(0, 255).astype(np.uint8)
        encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, self.quality))[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


@cache
def _folds() -> np.ndarray:
    """(kinds, SWATCH, SWATCH, 3): creased cloth's slope across, its slope down and its height."""
    rng, size, kinds = default_rng(0), (SWATCH, SWATCH), []
    for stretch in (0.3, 0.5, 1, 2, 3, 5) * 2:
        grain = rng.uniform(9, 16) / stretch**0.5
        ridges = np.abs(noise(rng, size, grain, stretch)) * (1 + 0.6 * noise(rng, size, 30))
        slant = np.array([(1, rng.normal(0, 0.4), 0), (rng.normal(0, 0.4), 1, 0)])
        ridges = cv2.warpAffine(ridges, slant, size, borderMode=cv2.BORDER_REFLECT)
        planes = np.dstack([*np.gradient(ridges)[::-1], ridges - ridges.mean()])
        kinds.append(planes / planes.std(axis=(0, 1)))
    return np.array(kinds)


def _openness(sight: Sight) -> np.ndarray:
    """How much light reaches each pixel past the nearer surfaces around it."""
    depth = np.zeros((CANVAS[0] * CANVAS[1], 2), np.float32)
    depth[sight.pixels] = np.column_stack([sight.depths, np.ones_like(sight.depths)])
    around = cv2.blur(depth.reshape(*CANVAS, 2), (9, 9)).reshape(-1, 2)[sight.pixels]
    return np.exp(-22 * (sight.depths - around[:, 0] / around[:, 1]).clip(0, 0.05))
