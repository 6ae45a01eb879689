"""Prepared clips on disk, so that each is decoded once."""

import hashlib
import importlib.metadata
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from data_pipelines.cache_entry import FORMAT_VERSION, EntryFormat
from data_pipelines.errors import InputError
from data_pipelines.faults import raise_faults
from data_pipelines.parallel import CORES
from data_pipelines.preparation import Preparation, Prepared
from data_pipelines.records import Clip, Tracklet
from data_pipelines.storage import cache_folder, private_folder, remove_drafts

MAX_WORKERS = 8
"""Each worker holds a whole clip in memory."""

LIMIT_VARIABLE = "KERAS_REID_CACHE_GB"
_DEFAULT_GB = 20
_NAME = "[0-9a-f]" * 32
_CLOCK_TICK = 2  # Seconds by which a file system may round a time down.


class ClipCache:
    """Prepares each clip once for each preparation, and again whenever its files change.

    Entries are written whole or not at all, so runs can share a cache without locks. A cache
    can be pickled, and used from several threads.

    Args:
        preparation: How to prepare the clips.
        root: Where to keep them: by default `$KERAS_REID_CACHE`, or the user's cache folder.
    """

    def __init__(self, preparation: Preparation, root: Path | None = None) -> None:
        self.preparation = preparation
        self.root = root or cache_folder()
        release = importlib.metadata.version("keras-reid")
        settings = _digest(FORMAT_VERSION, release, preparation.model_dump_json())
        self.folder = self.root.expanduser().absolute() / "clips" / settings.hex()
        self._format = EntryFormat(preparation.arrays)
        self._verified: dict[Clip, tuple[Path, bytes]] = {}
        self._limit, self._opened = _limit(), time.time()

    def fill(self, tracklets: Sequence[Tracklet]) -> None:
        """Prepares whatever is missing or out of date.

        Raises:
            InputError: Naming every clip that cannot be prepared. The others are kept.
        """
        faults = self.try_fill(tracklets)
        raise_faults("Cannot prepare the clips", [str(fault) for fault in faults.values()])

    def try_fill(self, tracklets: Sequence[Tracklet]) -> dict[Clip, InputError]:
        """Does what `fill` does, but returns the faults."""
        remove_drafts(self.folder)
        clips = dict.fromkeys(tracklet.clip for tracklet in tracklets)
        jobs = defaultdict(list)
        for clip in clips:
            self._verified.pop(clip, None)
            # The tracks of one video go together, so that it is decoded once.
            jobs[clip.path if clip.track else clip].append(clip)

        faults: dict[Clip, InputError] = {}
        progress = tqdm(total=len(clips), desc="Preparing", unit="clip", delay=1, disable=None)
        with progress, ThreadPoolExecutor(min(CORES, MAX_WORKERS)) as pool:
            for found in pool.map(lambda job: self._run(job, progress), jobs.values()):
                faults |= found
        self._trim()
        return faults

    def load(self, tracklet: Tracklet) -> Prepared:
        """The tracklet's part of its clip, which is at least one frame.

        The arrays are read-only maps of the entry, which stays open while they live. The first
        load of a clip checks its files and its checksum, and prepares it again if need be.
        """
        prepared = self._load(tracklet.clip)
        if tracklet.part == (0.0, 1.0):
            return prepared
        frames = self.preparation.frame_count(prepared)
        start, stop = (round(share * frames) for share in tracklet.part)
        start = min(start, frames - 1)
        return self.preparation.cut(prepared, start, max(stop, start + 1))

    def _load(self, clip: Clip) -> Prepared:
        if (known := self._verified.get(clip)) and (prepared := self._format.read(*known)):
            return prepared
        entry = self._entry(clip)
        if not (prepared := self._format.read(*entry, checksum=True)):
            prepared = self.preparation.prepare(clip)
            self._write(*entry, prepared)
        self._verified[clip] = entry
        return prepared

    def _run(self, clips: Sequence[Clip], progress: tqdm) -> dict[Clip, InputError]:
        """Brings the entries of some clips up to date, and returns the faults."""
        faults, stale = {}, {}
        for clip in clips:
            try:
                entry = self._entry(clip)
            except InputError as error:
                faults[clip] = error
                continue
            if self._format.read(*entry):
                with suppress(OSError):  # A shared cache may be another user's.
                    os.utime(entry[0])
            else:
                stale[clip] = entry
        pending = list(stale)
        progress.update(len(clips) - len(pending))
        for index, result in self.preparation.prepare_all(pending):
            if isinstance(result, InputError):
                faults[pending[index]] = result
            else:
                self._write(*stale[pending[index]], result)
            progress.update()
        return faults

    def _trim(self) -> None:
        """Removes the entries that were wanted longest ago, but none wanted since this opened."""
        entries = []
        for path in self.folder.parent.glob(f"{_NAME}/{_NAME}"):
            with suppress(OSError):  # Another run has just removed it.
                entries.append((path, path.stat()))
        excess = sum(status.st_size for _, status in entries) - self._limit
        for path, status in sorted(entries, key=lambda entry: entry[1].st_mtime):
            if excess <= 0 or status.st_mtime > self._opened - _CLOCK_TICK:
                return
            with suppress(OSError):
                path.unlink()
            excess -= status.st_size

    def _entry(self, clip: Clip) -> tuple[Path, bytes]:
        """Where a clip's entry belongs, and the stamp of its files as they are now."""
        track = clip.track and (clip.track.frames, clip.track.boxes)
        name = _digest(str(clip.path.absolute()), clip.files, clip.member, track, clip.sensor)
        try:
            stamp = _digest(*map(_file_stamp, self.preparation.sources(clip)))
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}.") from None
        return self.folder / name.hex(), stamp

    def _write(self, path: Path, stamp: bytes, prepared: Prepared) -> None:
        try:
            private_folder(self.folder.parent)
            private_folder(self.folder)
            self._format.write(path, stamp, prepared)
        except OSError as error:
            raise InputError(
                f"Cannot write to the cache in {self.root}: {error.strerror}. Make room, or set "
                "KERAS_REID_CACHE to another folder."
            ) from None


def _limit() -> float:
    text = os.environ.get(LIMIT_VARIABLE) or _DEFAULT_GB
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f"{LIMIT_VARIABLE} is a number of gigabytes, such as 50 (received '{text}').")


def _file_stamp(path: str) -> tuple[object, ...]:
    # Copying and unpacking can restore a file's modification time, but not its change time.
    status = Path(path).stat()
    return Path(path).name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(repr(values).encode(), digest_size=16).digest()
