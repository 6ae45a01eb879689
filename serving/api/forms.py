"""What callers send and get. The OpenAPI description is made from these."""

from typing import Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from keras_reid.gallery.comparison import Status
from keras_reid.matching.decision import Candidate

_SENSOR = "A depth camera's name, or the content of its camera.json"
_CAMERA = "Your name for the camera that saw it"
_RATE = "The share of strangers who may be accepted"
_FOLDER = "One file, or the frames of one clip, with any masks and JSON files that lie beside them"


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sensor: str | None = Field(None, description=_SENSOR)


class ClipsForm(_Form):
    """Clips, as the command line takes them."""

    clip: list[UploadFile] = Field(
        [], description="Each a photo, video or array; or a camera.json or keypoints for them"
    )
    frame: list[UploadFile] = Field([], description=_FOLDER)
    tracks: list[UploadFile] = Field(
        [], description="Where the clip is a whole scene: MOT text, CSV or Ultralytics' labels"
    )
    track: list[int] = Field([], description="Use only these tracks, given or found")
    first_frame: int | None = Field(None, description="The tracks' number for the first frame")
    person_class: str | None = Field(None, description="The tracks' class of people, or 'any'")
    camera: str | None = Field(None, description=_CAMERA)


class IdentifyForm(ClipsForm):
    """Clips to name."""

    false_accept_rate: float | None = Field(None, gt=0, lt=1, description=_RATE)
    closed_set: bool = Field(False, description="Everyone who appears is enrolled")


class EnrollForm(ClipsForm):
    """Clips of one person."""

    person: str = Field(max_length=200, description="Who the clips show")


class CompareForm(_Form):
    """Two clips."""

    a: list[UploadFile] = Field(description=_FOLDER)
    b: list[UploadFile] = Field(description=_FOLDER)
    camera_a: str | None = Field(None, description=_CAMERA)
    camera_b: str | None = Field(None, description=_CAMERA)
    false_accept_rate: float | None = Field(None, gt=0, lt=1, description=_RATE)


class _Answer(BaseModel):
    model_config = ConfigDict(extra="allow")

    score: float | None
    threshold: float | None = Field(description="What the score had to reach")
    chance: float | None = Field(description="The share of strangers who would score as high")
    advice: str | None = Field(description="The command that would settle an unsure answer")


class Identification(_Answer):
    """One clip's answer, as `keras-reid identify --json` gives it."""

    clip: str
    track: int | None
    status: Literal["known", "unknown", "unsure", "no-person"]
    person: str | None = Field(description="Null unless the status is known")
    candidates: list[Candidate]
    error: str | None = Field(description="Why the clip shows nobody")


class Comparison(_Answer):
    """Whether two clips show one person, as `keras-reid compare --json` gives it."""

    clips: list[str]
    status: Status


class Change(BaseModel):
    """How many of a person's clips were added or removed. It is on disk."""

    person: str
    clips: int


class Refusal(BaseModel):
    """The cause, and the fix."""

    detail: str
