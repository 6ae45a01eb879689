"""What a stream expects of an image network. Backbones use `keras.ops` alone."""

from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from data_pipelines.settings import Settings
from keras_reid import backbones
from keras_reid.plugins import find_class


class BackboneSettings(Settings):
    """What every backbone is told.

    Attributes:
        weights: A model on huggingface.co or a `.safetensors` file. Null starts at random.
    """

    weights: str | None = None


class Backbone(keras.layers.Layer):
    """Maps images to a list of feature maps, each (batch, rows, columns, channels).

    Call it on what `preprocess` makes of RGB pixels. Other planes, such as flow, may follow the
    colours or replace them, at about the same spread. `training` is true only where statistics
    may be taken from the batch. With `compute_output_shape`, building one traces nothing.

    Args:
        settings: An instance of the class's `settings_type`, or its values.
    """

    settings_type: ClassVar[type[BackboneSettings]] = BackboneSettings
    pixel_mean: ClassVar[tuple[float, ...]] = (0.485, 0.456, 0.406)
    pixel_spread: ClassVar[tuple[float, ...]] = (0.229, 0.224, 0.225)
    """Of the colours that the weights were trained on, from 0 to 1. These are ImageNet's."""

    variances: Any = None
    """Each channel's over many people, if it gives one centred, whitened cell for a person."""

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings: Any = self.settings_type.model_validate(settings)

    def preprocess(self, pixels: Any) -> Any:
        """RGB values from 0 to 255, as the weights expect them."""
        mean, spread = 255 * np.array([self.pixel_mean, self.pixel_spread], np.float32)
        return (ops.cast(pixels, "float32") - mean) / spread

    def load_pretrained(self, has_colour: bool = True) -> None:
        """Sets every weight from `settings.weights`, or none. Called once built, if that is set.

        Args:
            has_colour: Whether the first three channels of its images are colour.

        Raises:
            InputError: If the weights cannot be had, are damaged or are of another network.
        """
        raise NotImplementedError(f"{type(self).__name__} must define load_pretrained.")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"settings": self.settings.model_dump(mode="json")}


def backbone_class(name: str) -> type[Backbone]:
    """The backbone that `keras_reid/backbones/<name>.py` defines, or the user's own."""
    return find_class(name, Backbone, backbones, "backbone")
