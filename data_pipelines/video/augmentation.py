"""Showing a clip as another camera and another tracker might have."""

from typing import ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from data_pipelines.preparation import Augmentation, Preparation, Prepared
from data_pipelines.video.flow import quantise

_OTHER_SIDE = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]

_OUTLINE = ((0.0, 0.125, 0.22, 0.55, 1.0), (0.125, 0.17, 0.34, 0.34, 0.27))
"""Roughly where a person is in a crop: heights, and the half width at each, as shares."""


class VideoAugmentation(Augmentation):
    """Picks a window, and perturbs all its frames and all its inputs by one draw.

    Each strength is 0 for off and 1 for about what separates two street cameras.

    Attributes:
        frames: If set, only so many of the window's frames are kept. Neighbours are nearly alike,
            so more clips of fewer frames teach more for the same work.
        mirror: Whether to mirror half the draws.
        geometry: Strength of shift, scale, aspect and shear.
        colour: Strength of exposure, white balance, gamma, haze and saturation.
        optics: Strength of blur, sharpening and sensor noise.
        background: The chance of fading what surrounds the person into a random texture.
        erase: The chance of hiding a rectangle.
        copies: How many perturbed copies of each clip a closed-form fit sees.
    """

    gains_from_threads: ClassVar[bool] = True

    kind: Literal["video"] = "video"
    frames: PositiveInt | None = None
    mirror: bool = True
    geometry: float = Field(1.0, ge=0, le=3)
    colour: float = Field(1.0, ge=0, le=3)
    optics: float = Field(1.0, ge=0, le=3)
    background: float = Field(0.5, ge=0, le=1)
    erase: float = Field(0.0, ge=0, le=1)
    copies: int = Field(2, ge=0, le=16)

    def __call__(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> Prepared:
        window = preparation.random_window(prepared, rng)
        if self.frames:
            kept = np.sort(rng.permutation(len(window["frames"]))[: self.frames])
            window = {name: each[kept] for name, each in window.items()}
        return self._perturb(window, rng)

    def views(
        self, prepared: Prepared, preparation: Preparation, rng: np.random.Generator
    ) -> list[Prepared]:
        """Draws afresh for every frame, since a closed-form fit takes frames one by one."""
        frames = [preparation.cut(prepared, i, i + 1) for i in range(len(prepared["frames"]))]
        copies = [[self._perturb(frame, rng) for frame in frames] for _ in range(self.copies)]
        return [
            {name: np.concatenate([frame[name] for frame in copy]) for name in prepared}
            for copy in copies
        ]

    def _perturb(self, clip: Prepared, rng: np.random.Generator) -> Prepared:
        if rng.random() < self.background:
            clip = clip | {"frames": _fade_background(clip["frames"], rng)}
        clip = _warp(clip, self._draw_warp(clip["frames"].shape[1:3], rng))
        if self.colour:
            clip["frames"] = _recolour(clip["frames"], self.colour, rng)
        if self.optics:
            clip["frames"] = _refocus(clip["frames"], self.optics, rng)
        if rng.random() < self.erase:
            _erase(clip, rng)
        return clip

    def _draw_warp(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """An affine map (2, 3) from a pixel's old place to its new one."""
        scale, aspect, shear, *shift = self.geometry * rng.uniform(-1, 1, 5)
        side = -1 if self.mirror and rng.random() < 0.5 else 1
        linear = np.exp(0.1 * scale) * np.array(
            [[side * np.exp(0.15 * aspect), 0.08 * shear], [0, 1]]
        )
        size = np.array(shape[::-1])
        centre = (size - 1) / 2
        return np.column_stack([linear, centre - linear @ centre + size * (0.08, 0.04) * shift])


def _warp(clip: Prepared, matrix: np.ndarray) -> Prepared:
    """Moves the pixels, and the vectors and points that describe them. The arrays are new."""
    size, linear = clip["frames"].shape[2:0:-1], matrix[:, :2]

    def move(image: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    result = {"frames": np.stack([move(frame) for frame in clip["frames"]])}
    if "flow" in clip:
        fields = clip["flow"].astype(np.float32)
        result["flow"] = quantise(np.stack([cv2.transform(move(each), linear) for each in fields]))
    if "keypoints" in clip:
        joints = clip["keypoints"][:, _OTHER_SIDE] if linear[0, 0] < 0 else clip["keypoints"].copy()
        joints[..., :2] = ((joints[..., :2] * size - 0.5) @ linear.T + matrix[:, 2] + 0.5) / size
        result["keypoints"] = joints
    return result


def _fade_background(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    _, height, width, _ = frames.shape
    cells = 2 ** rng.integers(1, 6)
    grain = rng.normal(size=(2 * cells, cells, 1)) + rng.normal(0, 0.3, (2 * cells, cells, 3))
    coarse = rng.uniform(30, 220) + rng.normal(0, 20, 3) + rng.uniform(0, 50) * grain
    texture = cv2.resize(coarse.clip(0, 255).astype(np.uint8), (width, height))
    half_width = np.interp(np.linspace(0, 1, height), *_OUTLINE)
    outside = np.abs(np.linspace(-0.5, 0.5, width)) - half_width[:, None]
    fade = (rng.random() * (10 * outside + 0.5).clip(0, 1)).astype(np.float32)
    return np.stack([cv2.blendLinear(frame, texture, 1 - fade, fade) for frame in frames])


def _recolour(frames: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    saturation, gamma, exposure = np.exp(strength * rng.uniform(-1, 1, 3) * (0.5, 0.4, 0.3))
    gain = exposure * np.exp(strength * rng.uniform(-0.12, 0.12, 3))
    haze = strength * (rng.uniform(-0.08, 0.12) + rng.uniform(-0.04, 0.04, 3))
    curve = 255 * (np.linspace(0, 1, 256)[:, None, None] ** gamma * gain + haze).clip(0, 1)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    strip = cv2.transform(frames.reshape(-1, *frames.shape[2:]), mixing)
    return cv2.LUT(strip, curve.round().astype(np.uint8)).reshape(frames.shape)


def _refocus(frames: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    sigma = strength * rng.uniform(0.6, 1.5) * frames.shape[1] / 128
    blur = rng.uniform(-1, 1)  # Below zero it sharpens.
    noise = rng.standard_normal(frames.shape[:3], np.float32) * (strength * rng.uniform(0, 6))
    return np.stack(
        [
            cv2.add(
                cv2.addWeighted(cv2.GaussianBlur(frame, (0, 0), sigma), blur, frame, 1 - blur, 0),
                cv2.merge([grain] * 3),
                dtype=cv2.CV_8U,
            )
            for frame, grain in zip(frames, noise, strict=True)
        ]
    )


def _erase(clip: Prepared, rng: np.random.Generator) -> None:
    """Puts something still in front of the person, in place."""
    shape = np.array(clip["frames"].shape[1:3])
    size = (shape * rng.uniform(0.15, 0.6, 2)).astype(int)
    corner = rng.integers(shape - size + 1)
    rows, columns = map(slice, corner, corner + size, strict=True)
    clip["frames"][:, rows, columns] = rng.integers(256, size=3)
    if "flow" in clip:
        clip["flow"][:, rows, columns] = 0
    if "keypoints" in clip:
        places = clip["keypoints"][..., 1::-1] * shape
        clip["keypoints"][((places >= corner) & (places < corner + size)).all(axis=-1), 2] = 0
