"""The newest frames of a live source. Older ones are dropped, so that no reader falls behind."""

import logging
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import av

from data_pipelines.errors import InputError
from data_pipelines.limits import check_colour_size
from keras_reid.tracking.glances import Moment

logger = logging.getLogger(__name__)

_PROTOCOLS = "crypto,http,https,httpproxy,rtmp,rtmps,rtp,rtsp,rtsps,srt,tcp,tls,udp"
_TIMEOUT = 10.0
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 10.0


class Stream:
    """Decodes a source on a thread of its own, for as long as it is entered.

    No message shows a stream's address, since a password may be anywhere in one.

    Args:
        source: A camera's number or device, a URL, `-` for standard input, or a file, which is
            played at its own speed.
    """

    def __init__(self, source: str) -> None:
        self._reconnects, self._is_paced = True, False
        self._opening: dict[str, Any] = {"file": source}
        options = {"analyzeduration": "500000", "protocol_whitelist": "none"}
        if url := re.match(r"([a-zA-Z]+)://", source):
            self._name = f"the {url[1]} stream"
            options |= {"protocol_whitelist": _PROTOCOLS, "rtsp_transport": "tcp"}
            self._opening["timeout"] = _TIMEOUT
        elif source.isdecimal() or re.fullmatch(r"/dev/(video\d+|v4l/.*)", source):
            self._name, is_mac = f"camera {source}", sys.platform == "darwin"
            device = f"/dev/video{source}" if source.isdecimal() and not is_mac else source
            self._opening = {"file": device, "format": "avfoundation" if is_mac else "v4l2"}
            options = {"framerate": "30"} if is_mac else {}
        elif source == "-" or Path(source).exists():
            self._name, self._reconnects = "standard input" if source == "-" else source, False
            self._is_paced = stat.S_ISREG(os.stat(0 if source == "-" else source).st_mode)  # noqa: PTH116
            self._opening["file"] = "pipe:0" if source == "-" else f"file:{source}"
            options["protocol_whitelist"] = "pipe" if source == "-" else "file"
        else:
            raise InputError(
                "The source is not a file. Give a camera's number, an address such as "
                "rtsp://host/path, or - for standard input."
            )
        self._opening["options"] = options
        self._newest: tuple[int, float, av.VideoFrame] | None = None
        self._count, self._start = 0, time.monotonic()
        self._change, self._stopping = threading.Condition(), threading.Event()
        self._thread, self._has_ended = threading.Thread(target=self._run, daemon=True), False
        self._fault: InputError | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(1)  # It may be waiting on a source that has fallen silent.

    def moments(self, interval: float, patience: float) -> Iterator[Moment | None]:
        """The newest frame, at most once in `interval` seconds, until the source ends.

        It yields None whenever no frame has come for `patience` seconds.

        Raises:
            InputError: If the source has never given a frame, or is a damaged file.
        """
        due = 0.0
        while True:
            self._stopping.wait(due - time.monotonic())
            with self._change:
                self._change.wait_for(lambda: self._newest or self._has_ended, patience)
                newest, self._newest = self._newest, None
                if self._has_ended and not newest:
                    break
            due = time.monotonic() + interval
            yield Moment(*newest[:2], newest[2].to_ndarray(format="rgb24")) if newest else None
        if self._fault:
            raise self._fault

    def _run(self) -> None:
        wait = _FIRST_WAIT
        try:
            while not self._stopping.is_set():
                before, cause = self._count, self._play()
                if not self._count or (cause and not self._reconnects):
                    raise InputError(
                        f"Cannot read {self._name} ({cause or 'it holds no video'}). Check that "
                        "it plays, and any user name and password."
                    )
                if not self._reconnects or self._stopping.is_set():
                    return
                wait = _FIRST_WAIT if self._count > before else min(2 * wait, _LONGEST_WAIT)
                logger.warning("Lost %s (%s). Reconnecting.", self._name, cause or "it ended")
                self._stopping.wait(wait)
        except InputError as fault:
            self._fault = fault
        finally:
            with self._change:
                self._has_ended = True
                self._change.notify()

    def _play(self) -> str | None:
        """Decodes until the source ends or fails, and returns the cause of a failure."""
        origin = None
        try:
            with av.open(**self._opening) as container:
                for packet in container.demux(video=0) if container.streams.video else ():
                    for frame in _decode(packet):
                        check_colour_size(self._name, frame.height, frame.width)
                        if self._is_paced:
                            due = self._count / 25 if frame.time is None else frame.time
                            origin = origin or time.monotonic() - due
                            self._stopping.wait(origin + due - time.monotonic())
                        self._add(frame)
                    if self._stopping.is_set():
                        break
        except (av.FFmpegError, OSError) as error:
            return error.strerror or type(error).__name__  # Its text would hold the address.
        return None

    def _add(self, frame: av.VideoFrame) -> None:
        with self._change:
            self._newest = self._count, time.monotonic() - self._start, frame
            self._count += 1
            self._change.notify()


def _decode(packet: Any) -> list[av.VideoFrame]:
    """A stream that was joined midway, or lost a packet, recovers at its next key frame."""
    try:
        return packet.decode()
    except av.InvalidDataError:
        return []
