import av
import cv2
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def texture():
    """A smooth random picture, which codecs and optical flow both handle well."""

    def make(height=64, width=32, seed=0):
        coarse = np.random.default_rng(seed).integers(256, size=(height // 4, width // 4, 3))
        return cv2.resize(coarse.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)

    return make


@pytest.fixture
def write_frames(tmp_path):
    def write(frames, name="clip"):
        (tmp_path / name).mkdir()
        for index, frame in enumerate(frames):
            Image.fromarray(frame).save(tmp_path / name / f"frame{index}.png")
        return tmp_path / name

    return write


@pytest.fixture
def write_video(tmp_path):
    def write(frames, name="clip.mkv", codec="ffv1", times=None, rotation=None, **options):
        with av.open(tmp_path / name, "w", options=options) as container:
            stream = container.add_stream(codec, rate=10)
            stream.height, stream.width = frames[0].shape[:2]
            stream.pix_fmt = "bgr0" if codec == "ffv1" else "yuv420p"
            if rotation:
                stream.set_display_rotation(*rotation)
            for time, pixels in zip(times or range(len(frames)), frames, strict=True):
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts = time
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return tmp_path / name

    return write
