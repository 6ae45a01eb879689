"""How the paths of glimpses through a batch of windows are chosen."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import tensorflow as tf
from pydantic import Field, PositiveInt

from data_pipelines.settings import Settings
from keras_reid.layers.body import Body
from keras_reid.layers.eye import Eye
from keras_reid.layers.policy import LocationPolicy
from keras_reid.layers.voxels import Voxels


class RouteSettings(Settings):
    """Where glimpses go.

    Attributes:
        rank: 4 reads windows of point clouds, 3 single point clouds, 2 single depth images.
        paths: Paths through each window.
        glimpses: Glimpses in a path.
        policy: `random` and `fixed` glimpses are controls for the `learned` ones.
        shared_policy: If not, each glimpse has its own policy, which starts on the fixed path.
        snap_to_body: Whether each glimpse moves to the nearest occupied cell.
    """

    rank: Literal[2, 3, 4] = 4
    paths: PositiveInt = 1
    glimpses: int = Field(7, ge=2)
    policy: Literal["learned", "random", "fixed"] = "learned"
    shared_policy: bool = True
    snap_to_body: bool = False

    @property
    def fixed_path(self) -> np.ndarray:
        """A location for each glimpse but the first, down the grid's middle from head to knees."""
        path = np.zeros((self.glimpses - 1, self.rank), np.float32)
        path[:, 0] = np.linspace(0.5, -0.6, len(path))
        return path

    @property
    def policy_starts(self) -> np.ndarray:
        """Where each policy aims before it is trained."""
        return np.zeros((1, self.rank)) if self.shared_policy else self.fixed_path


class Route:
    """Starts each path at a fixed place on the body, and then follows the policies' means."""

    def __init__(
        self, settings: RouteSettings, eye: Eye, policies: Sequence[LocationPolicy], voxels: Voxels
    ) -> None:
        self._settings, self._eye, self._policies = settings, eye, policies
        self._body = Body(voxels)
        self._shares = tf.repeat(_even_shares(settings)[None], tf.reduce_sum(voxels.counts), axis=0)

    def centres(self, step: int, state: tf.Tensor) -> tf.Tensor:
        """(windows, paths, 4): where glimpse `step` goes, given the core's last `state`."""
        settings = self._settings
        if step == 0 or settings.policy == "random":
            return self._on_body(step)
        if settings.policy == "fixed":
            locations = tf.repeat(settings.fixed_path[[step - 1]], tf.shape(state)[0], axis=0)
        else:
            locations = self._choose(self._policies[(step - 1) % len(self._policies)], step, state)
        onto = self._body if settings.snap_to_body else None
        return self._eye.aim(locations, settings.paths, onto)

    def _choose(self, policy: LocationPolicy, step: int, state: tf.Tensor) -> tf.Tensor:
        return policy(state)

    def _on_body(self, step: int) -> tf.Tensor:
        return self._eye.on_body(self._body, self._shares[:, :, step])


class Trial(NamedTuple):
    """A policy's sample for each path, and whether the glimpse went there."""

    policy: LocationPolicy
    sample: tf.Tensor
    tried: tf.Tensor


class Exploration(Route):
    """The route of training, which starts anywhere on the body and samples from the policies.

    Args:
        noise: Uniform numbers, (windows, paths, glimpses, rank + 3).
        random_share: The chance that a glimpse goes to a random place on the body instead.

    Attributes:
        trials: One for each choice so far, for REINFORCE to judge.
    """

    def __init__(
        self,
        settings: RouteSettings,
        eye: Eye,
        policies: Sequence[LocationPolicy],
        voxels: Voxels,
        noise: tf.Tensor,
        random_share: float,
    ) -> None:
        super().__init__(settings, eye, policies, voxels)
        self._shares, self._noise, chance = tf.split(noise, (2, settings.rank, 1), axis=-1)
        self._is_aimed = chance >= random_share
        self.trials: list[Trial] = []

    def centres(self, step: int, state: tf.Tensor) -> tf.Tensor:
        aimed = super().centres(step, state)
        return tf.where(self._is_aimed[:, :, step], aimed, self._on_body(step))

    def _choose(self, policy: LocationPolicy, step: int, state: tf.Tensor) -> tf.Tensor:
        sample = policy.sample(state, by_path(self._noise)[:, step])
        self.trials.append(Trial(policy, sample, by_path(self._is_aimed)[:, step, 0]))
        return sample


def by_path(values: tf.Tensor) -> tf.Tensor:
    """From (windows, paths, ...) to (windows × paths, ...)."""
    return tf.reshape(values, [-1, *values.shape[2:]])


def _even_shares(settings: RouteSettings) -> np.ndarray:
    """(paths, glimpses, 2) numbers that stand in for uniform noise, spread evenly over [0, 1)."""
    golden = (np.sqrt(5) - 1) / 2
    path, glimpse = np.ogrid[: settings.paths, : settings.glimpses]
    cells = (path + 0.5) / settings.paths + golden * glimpse
    frames = 0.5 + golden * (path + settings.paths * glimpse)
    return (np.stack([cells, frames], axis=-1) % 1).astype(np.float32)
