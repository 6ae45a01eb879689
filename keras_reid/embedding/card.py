"""What a client must know about a model in order to use it."""

import json
from typing import Literal, Self

from pydantic import Field

from data_pipelines.errors import InputError
from data_pipelines.kinds import AnyPreparation
from data_pipelines.settings import Settings
from keras_reid.matching.strangers import Strangers
from keras_reid.recipes.migration import FORMAT_VERSION, check_version

MAX_WIDTH = 512

ModelKind = Literal["glimpses", "snippets"]


class ModelCard(Settings):
    """Travels with a model, from the run to the export and over gRPC.

    Attributes:
        format_version: The version of the run or export that holds this card.
        fingerprint: A hash of the weights, the architecture and the preparation, made once, when
            the model is saved. Embeddings can be compared only if their fingerprints are equal.
        checksum: The SHA-256 of the fingerprint and the run's `model.keras`. Format 1 has none.
        kind: Whether a vector comes from a path of glimpses or from a snippet's weighted frames.
            None if the model has no attention to show, or a format-1 export does not say.
        preparation: How to turn files into the model's input.
        width: The length of each vector.
        top_fraction: Two clips' similarity is the mean of this share of their best vector pairs.
        people: The names of the class scores. Empty if the model gives none.
        strangers: How it scores people whom it never saw, if there were enough.
    """

    format_version: int = FORMAT_VERSION
    fingerprint: str
    checksum: str | None = None
    kind: ModelKind | None = None
    preparation: AnyPreparation
    width: int = Field(gt=0, le=MAX_WIDTH)
    top_fraction: float = Field(gt=0, le=1)
    people: tuple[str, ...] = ()
    strangers: Strangers | None = None

    @classmethod
    def from_json(cls, text: str | bytes, source: object) -> Self:
        """Reads a card of any format so far, blaming `source` if it is damaged or later."""
        try:
            values = json.loads(text)
            version = int(values.pop("format_version"))
            if version == 1 and (calibration := values.pop("calibration", None)):
                strangers = Strangers.from_format_1(calibration)
                is_colour = values["preparation"]["kind"] == "video"
                values["strangers"] = strangers if is_colour else strangers.of_bodies()
        except ValueError, LookupError, TypeError, AttributeError:
            raise InputError(f"{source}: the model card is damaged. Restore it.") from None
        check_version(version, source)
        return cls.parse(values, source)
