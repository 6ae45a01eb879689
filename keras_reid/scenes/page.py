"""The one page that shows a scan. It holds its own pictures, and runs no script."""

import base64
import shlex
from pathlib import Path

from data_pipelines.windows import spread
from keras_reid.embedding.opening import READY_MODELS
from keras_reid.scenes.records import Index, Person, Video, clock
from keras_reid.scenes.shelf import Shelf

_PICTURES = 4


def render_page(index: Index, folder: Path) -> str:
    """The page of the scan in `folder`."""
    import jinja2  # A search, which opens a scan too, need not wait for it.

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("assets"))
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"clock": clock, "uri": lambda path: Path(path).absolute().as_uri()}
    videos = {video.path: video for video in index.videos}
    return environment.get_template("scan.html.jinja").render(
        index=index,
        videos=videos,
        pictures={person.id: _pictures(person, folder) for person in index.people},
        enrolling=lambda person: _enrolling(person, videos, folder, index),
        forgetting=f"keras-reid scan --out {shlex.quote(str(folder.absolute()))} --forget ID",
    )


def _pictures(person: Person, folder: Path) -> list[str]:
    """From all over their visits, so that two people under one id would show."""
    chosen = (person.passages[at] for at in spread(len(person.passages), _PICTURES))
    pictures = [each for name, number in chosen for each in Shelf(folder, name).pictures(number)]
    return [base64.b64encode(pictures[at]).decode() for at in spread(len(pictures), _PICTURES)]


def _enrolling(person: Person, videos: dict[str, Video], folder: Path, index: Index) -> str:
    """The command that enrols them from the video of their longest visit."""
    longest = max(person.visits, key=lambda visit: visit.end - visit.start)
    video = videos[longest.video]
    tracks = folder.absolute() / f"{video.name}.txt"
    words = ["keras-reid", "enroll", index.gallery or "people.db", video.location]
    words += ["--tracks", str(tracks), "--track", str(person.id), f"--camera={video.camera}"]
    words += [f"--sensor={video.sensor}"] if video.sensor else []
    words += [] if index.gallery or index.model in READY_MODELS else ["--model", index.model]
    return shlex.join([*words, f"--person={person.person or 'NAME'}"])
