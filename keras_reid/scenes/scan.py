"""A scan's folder: reading it, writing its files, and removing someone from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from data_pipelines.errors import InputError
from data_pipelines.records import Track
from data_pipelines.storage import atomic_path, hold_folder, read_json, write_text
from keras_reid.gallery.drawing import Label, caption, colour_of, draw_labels
from keras_reid.scenes.catalogue import Catalogue
from keras_reid.scenes.page import render_page
from keras_reid.scenes.people import looks
from keras_reid.scenes.records import Index, Person, Video
from keras_reid.scenes.shelf import Shelf
from keras_reid.tracking.text import write_tracks


class Scan:
    """Who appears in some videos, and when. `scan_videos` makes one.

    Attributes:
        path: Its folder, which only its owner can enter.
        page: The page that shows it.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.page = self.path / "index.html"
        self._marker, self._index = self.path / ".keras-reid-scan", self.path / "scan.json"
        self._catalogue = self.path / "search.bin"

    @property
    def index(self) -> Index:
        """Its model, videos and people."""
        if not self._index.is_file():
            raise InputError(
                f"{self.path} is not a finished scan. Run `keras-reid scan` with it as --out."
            )
        return Index.parse(read_json(self._index), self._index)

    @property
    def people(self) -> tuple[Person, ...]:
        """Everyone, in order of first appearance."""
        return self.index.people

    def catalogue(self) -> Catalogue:
        """What a search needs. If its file is gone, it is gathered again from the tracks."""
        if self._catalogue.is_file() and self._index.is_file():
            return Catalogue.read(self._catalogue)
        return self._gather(self.index)

    def shelf(self, name: str) -> Shelf:
        """The passages of the video with this name."""
        return Shelf(self.path, name)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Makes the folder if need be, and keeps other processes out of it."""
        with hold_folder(self._marker, "scan"):
            self._marker.touch(0o600)
            yield

    def unpublish(self) -> list[str]:
        """Removes all but the shelves, whose names it returns. The caller is `holding`."""
        names = [shelf.name for shelf in self.path.glob("tracks/*")]
        drawn = (self._drawing(name) for name in names)
        texts = (self.tracks_file(name) for name in names)
        for file in (
            self._index,
            self._catalogue,
            self.page,
            self.path / "people.json",
            *drawn,
            *texts,
        ):
            file.unlink(missing_ok=True)
        return names

    def publish(self, index: Index) -> None:
        """Writes all but the shelves and the drawings. The caller is `holding`."""
        for video in index.videos:
            with atomic_path(self.tracks_file(video.name)) as draft, draft.open("w") as file:
                write_tracks(file, (track for _, track in self._tracks(index, video)))
        people = [person.to_dict() for person in index.people]
        write_text(self.path / "people.json", json.dumps(people, indent=2) + "\n")
        write_text(self.page, render_page(index, self.path))
        self._gather(index).write(self._catalogue)
        write_text(self._index, index.model_dump_json())

    def tracks_file(self, name: str) -> Path:
        """A video's MOT text, whose ids are people."""
        return self.path / f"{name}.txt"

    def draw(self) -> None:
        """Writes each video again as `<name>.drawn.mp4`, with ids and names."""
        index = self.index
        with self.holding():
            for video in (each for each in index.videos if each.frames):
                labels = [
                    Label(track, caption(person, person.id), colour_of(person.status, person.id))
                    for person, track in self._tracks(index, video)
                ]
                out = self._drawing(video.name)
                draw_labels(video.clip, video.kind, labels, out, fps=video.fps, frames=video.frames)

    def forget(self, number: int) -> None:
        """Removes a person's pictures, vectors, boxes and times, and every drawn video."""
        self.index  # noqa: B018  A mistaken path must not become a scan.
        with self.holding():
            index = self.index
            if not (person := next((each for each in index.people if each.id == number), None)):
                raise InputError(f"{self.path} has no person {number}. See {self.page} for ids.")
            for video in index.videos:
                self._drawing(video.name).unlink(missing_ok=True)
            self._catalogue.unlink(missing_ok=True)
            for name, passage in person.passages:
                self.shelf(name).file(passage).unlink(missing_ok=True)
            others = tuple(
                x.model_copy(update={"resembles": tuple(n for n in x.resembles if n != number)})
                for x in index.people
                if x is not person
            )
            self.publish(index.model_copy(update={"people": others}))

    def _gather(self, index: Index) -> Catalogue:
        stored = {
            (each.video, each.number): each
            for video in index.videos
            for each in self.shelf(video.name).appearances(video)
        }
        seen = ([stored[key] for key in x.passages if key in stored] for x in index.people)
        return Catalogue.of(index, zip(index.people, map(looks, seen), strict=True))

    def _drawing(self, name: str) -> Path:
        return self.path / f"{name}.drawn.mp4"

    def _tracks(self, index: Index, video: Video) -> Iterator[tuple[Person, Track]]:
        for person in index.people:
            for name, number in person.passages:
                if name == video.name:
                    yield person, self.shelf(name).track(number, person.id)
