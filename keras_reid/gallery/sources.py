"""Where an enrolled clip came from, and whether it is still what it was."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import pydantic

from data_pipelines.contents import clip_files
from data_pipelines.errors import InputError
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Clip


@dataclass(frozen=True)
class Source:
    """A clip, by its absolute path, and a hash of its content that ignores its name."""

    clip: Clip
    digest: bytes

    def to_json(self) -> str:
        """The clip, as text."""
        return json.dumps(asdict(self.clip), default=str)

    @classmethod
    def from_json(cls, text: str, digest: bytes) -> Self:
        """The inverse of `to_json`."""
        return cls(_clip_adapter().validate_python(json.loads(text)), digest)


def trace(clips: Iterable[Clip]) -> Iterator[Source | InputError]:
    """Each clip's source, or why it cannot be read. A file shared by clips is read once."""
    file_digest = cache(_file_digest)
    for clip in clips:
        try:
            content = [file_digest(file) for file in clip_files(clip)]
        except InputError as error:
            yield error
            continue
        if isinstance(clip, MemoryClip):
            content = [clip.digest]
        else:
            files = tuple(file.absolute() for file in clip.files)
            clip = replace(clip, path=clip.path.absolute(), files=files)
        # Boxes are hashed as floats, which is how they come back from the file.
        track = clip.track and (clip.track.frames, [[*map(float, box)] for box in clip.track.boxes])
        digest = hashlib.sha256(json.dumps([content, clip.member, track]).encode()).digest()
        yield Source(clip, digest)


def find_sources(sources: Mapping[int, Source], clips: Sequence[Clip], whose: str) -> list[int]:
    """The keys of the sources that `clips` are: by content, or else by the name that they had."""
    found = []
    for clip, now in zip(clips, trace(clips), strict=True):
        names = {str(clip), str(replace(clip, path=clip.path.absolute()))}
        own = [k for k, x in sources.items() if isinstance(now, Source) and x.digest == now.digest]
        if not (own or isinstance(clip, MemoryClip)):
            own = [key for key, source in sources.items() if str(source.clip) in names]
        if not own:
            raise InputError(f"{clip} is not a clip of {whose}. List those with `list --json`.")
        found += own
    return sorted(set(found))


@cache
def _clip_adapter() -> pydantic.TypeAdapter[Clip]:
    return pydantic.TypeAdapter(Clip)


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
