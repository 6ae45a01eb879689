"""Which files are a clip's frames, and in what order."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from natsort import natsorted, ns

from data_pipelines.errors import InputError
from data_pipelines.limits import check_clip_length
from data_pipelines.media.pictures import is_picture
from data_pipelines.records import Clip, Kind

CLOUD_SUFFIXES = frozenset({".ply", ".pcd"})
ARRAY_SUFFIXES = frozenset({".npy", ".npz", ".mat", ".h5", ".hdf5"})
MASK_FOLDER = "masks"

_PART_NAME = re.compile(r"(?:(?P<depth>depth)|colou?r|rgb)(?:s|[_-]?(?:frame|image|map)s?)?")
# BIWI puts a letter and a timestamp, which differ within a frame, before each file's role.
_ROLE = re.compile(
    r"(?P<frame>.*?)(?:(?:-[a-z]_\d+)?[_.-](?P<role>depth|mask|usermap|groundcoeff|rgb|colou?r))?"
)
_FRACTION = re.compile(r"(?<=\d\.)\d+(?!.*\d\.\d)")


def is_array(file: Path) -> bool:
    """Whether the name is that of a NumPy, MATLAB or HDF5 file."""
    return file.suffix.lower() in ARRAY_SUFFIXES


def is_bag(file: Path) -> bool:
    """Whether the name is that of a ROS 1, ROS 2 or RealSense recording."""
    return file.suffix.lower() in (".bag", ".db3", ".mcap")


def is_cloud(file: Path) -> bool:
    """Whether the name is that of a point cloud."""
    return file.suffix.lower() in CLOUD_SUFFIXES


def is_frame(file: Path) -> bool:
    """Whether the name is that of a picture or a point cloud."""
    return not is_array(file) and (is_picture(file) or is_cloud(file))


def is_sidecar(file: Path) -> bool:
    """Whether the file is text or a file manager's, so that skipping it needs no mention."""
    is_litter = file.name.lower() in ("thumbs.db", "desktop.ini")
    return is_litter or file.suffix.lower() in (".json", ".txt")


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in no order, less what file managers and archivers hide."""
    try:
        return [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from None


def files_in(folder: Path, wanted: Callable[[Path], bool] = is_frame) -> list[Path]:
    """The folder's `wanted` entries, with `frame2` before `frame10`."""
    files = sorted(filter(wanted, entries(folder)), key=lambda file: file.name)
    return natsorted(files, key=lambda file: file.name, alg=ns.IGNORECASE)


def _in_time_order(files: list[Path]) -> list[Path]:
    """Reorders files that are named by time, so that `1.066` comes before `1.1`."""
    fractions = [found[0] for file in files if (found := _FRACTION.search(file.stem))]
    # A counter after a dot reaches 10, but no fraction of free length ends in a zero.
    if not fractions or any(len(each) > 1 and each.endswith("0") for each in fractions):
        return files
    width = max(map(len, fractions))

    def padded(file: Path) -> str:
        return _FRACTION.sub(lambda found: found[0].ljust(width, "0"), file.stem)

    return natsorted(files, key=padded, alg=ns.IGNORECASE)


def role(file: Path) -> tuple[str, str | None]:
    """Which frame a file belongs to, and the role that its name gives it."""
    match = _ROLE.fullmatch(file.stem.lower())
    return (match["frame"], match["role"]) if match else (file.stem, None)


def parts(folder: Path) -> dict[Kind, Path]:
    """The `color` and the `depth`, folders or files, of a clip that keeps them apart."""
    found: dict[Kind, Path] = {}
    for entry in entries(folder):
        name = _PART_NAME.fullmatch(entry.stem.lower())
        if is_frame(entry) or (_may_be_frame(entry) and not name):
            return {}
        if name and not is_sidecar(entry):
            kind: Kind = "depth" if name["depth"] else "video"
            found[kind] = min(entry, found.get(kind, entry))
    return found


def part(clip: Clip, kind: Kind) -> Clip:
    """The clip itself, or its one of `parts` of this kind, or else the other, to be refused."""
    if clip.files or not clip.path.is_dir() or not (found := parts(clip.path)):
        return clip
    return replace(clip, path=found.get(kind) or next(iter(found.values())))


def scene_files(clip: Clip, kind: Kind) -> list[Path]:
    """The clip's files in order: those that it lists, its folder's frames, or its one file."""
    clip = part(clip, kind)
    if clip.files:
        files = list(clip.files)
    elif clip.path.is_dir():
        files = _in_time_order(_of_kind(files_in(clip.path, _may_be_frame), kind))
        if not files and (clip.path / "metadata.yaml").is_file():  # ROS 2 records into a folder.
            files = files_in(clip.path, is_bag)
    elif clip.path.exists():
        files = [clip.path]
    else:
        raise InputError(f"{clip.path} does not exist. Check the path.")
    if not files:
        raise InputError(
            f"{clip.path} holds no frames. Give a video, or the folder that directly holds one "
            "clip's pictures, point clouds or .npy frames."
        )
    return files


def frame_files(clip: Clip, kind: Kind) -> list[Path]:
    """The `scene_files` of a clip, which unlike a scene has a limit on its length."""
    files = scene_files(clip, kind)
    check_clip_length(clip, len(clip.track.frames if clip.track else files))
    return files


def _may_be_frame(file: Path) -> bool:
    return file.suffix.lower() == ".npy" or is_frame(file)


def _of_kind(frames: list[Path], kind: Kind) -> list[Path]:
    """A folder's frames, less masks and those named as the other kind, if that leaves any."""
    frames = [file for file in frames if role(file)[1] not in ("mask", "usermap")] or frames
    if kind == "depth":
        frames = [file for file in frames if role(file)[1] in ("depth", None)] or frames
    else:
        frames = [file for file in frames if not (is_array(file) or is_cloud(file))] or frames
    return [
        file for file in frames if ("depth" in file.stem.lower()) == (kind == "depth")
    ] or frames
