"""Writing a sequence of frames as a film."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sincfit.support.arrays import as_positive
from sincfit.support.errors import InputError, naming, require_extra
from sincfit.support.files import safe_path

Frames = Iterable[NDArray[np.uint8]]

SUFFIXES = (".mp4", ".gif", ".webp")
_LONGEST_SIDE = 16_383  # WebP's limit, and within H.264's.
_RATES = (0.01, 1000)
_BT601 = 6  # FFmpeg converts with this matrix; unless told, players guess by the size.


def check_video_output(path: Path | str) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"{path}: unknown video format; end the name in one of {' '.join(SUFFIXES)}"
        )
    if suffix == ".mp4":
        require_extra("video", "av", f"{path}: MP4, unlike .gif and .webp,")


def write_video(path: Path | str, frames: Frames, rate: float = 30) -> None:
    """Write (height, width, 3) frames, `rate` a second.

    MP4 is encoded as the frames arrive, and repeats the last row or column of an odd size.
    GIF and WebP loop, and hold all the frames in memory.
    """
    check_video_output(path)
    if not _RATES[0] <= as_positive(rate, "rate") <= _RATES[1]:
        raise InputError(f"rate is {rate}; give {_RATES[0]} to {_RATES[1]} frames a second")
    write = _write_mp4 if Path(path).suffix.lower() == ".mp4" else _write_animation
    with safe_path(path) as temporary, naming(path):
        write(temporary, _checked(frames), float(rate))


def _checked(frames: Frames) -> Iterator[NDArray[np.uint8]]:
    shape = None
    for frame in frames:
        shape = shape or (*frame.shape[:2], 3)
        if frame.shape != shape or frame.dtype != np.uint8 or not frame.size:
            raise InputError(
                f"a frame is {frame.dtype} of shape {frame.shape}; give uint8 RGB of one size"
            )
        if max(shape) > _LONGEST_SIDE:
            raise InputError(f"a side is over {_LONGEST_SIDE:,} pixels; ask for a smaller size")
        yield frame
    if shape is None:
        raise InputError("there are no frames; give at least one")


def _write_mp4(path: Path, frames: Frames, rate: float) -> None:
    import av

    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("h264", Fraction(rate).limit_denominator(1001), {"crf": "18"})
        codec = stream.codec_context
        # Most players know only this layout, which shares a colour among 2×2 pixels.
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
        for index, frame in enumerate(frames):
            even = np.pad(frame, [(0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)], "edge")
            if index == 0:
                codec.height, codec.width = even.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))
        container.mux(stream.encode())


def _write_animation(path: Path, frames: Frames, rate: float) -> None:
    first, *rest = (Image.fromarray(frame) for frame in frames)
    # GIF counts in hundredths of a second, and browsers slow down anything under two of them.
    tick, period = (10, max(1000 / rate, 20)) if path.suffix.lower() == ".gif" else (1, 1000 / rate)
    # Rounding the times, not the durations, keeps the mean rate.
    times = [tick * round(index * period / tick) for index in range(len(rest) + 2)]
    durations = np.diff(times).tolist()
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, quality=90)
