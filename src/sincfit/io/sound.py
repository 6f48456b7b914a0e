"""Sound files as (frames, channels) arrays with a full scale of ±1."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sincfit.io.reading import opened
from sincfit.support.errors import InputError, naming, require_extra
from sincfit.support.files import safe_path

MAX_SAMPLES = 500_000_000  # Over all channels: an hour and a half of stereo at 44.1 kHz.
_BLOCK_FRAMES = 2**14  # The Vorbis encoder overflows the stack on one long write.
_NOTICEABLE_PEAK = 1.01  # A fit to a normalised recording overshoots a little.
_UNKNOWN_FRAMES = 2**63 - 1
_STREAMED_BYTES = 0x7F000000  # Writers to a pipe declare at least this, for want of a length.
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_PADDING_FRAMES = 3  # An encoder may end with a few that hold no sound.

_FORMATS = {
    ".wav": "WAV",
    ".flac": "FLAC",
    ".ogg": "OGG",
    ".mp3": "MP3",
    ".aiff": "AIFF",
    ".aif": "AIFF",
}
SUFFIXES = tuple(_FORMATS)


@dataclass(frozen=True, eq=False)
class Sound:
    samples: NDArray[np.float32]
    rate: int
    subtype: str


def read_sound(path: Path) -> Sound:
    require_extra("torch", "soundfile", f"{path}: sound")
    import soundfile

    with naming(path), opened(path) as stream:  # libsndfile only says "System error".
        # Reading an MP3 from memory shows how far the decoder got.
        source = io.BytesIO(stream.read()) if path.suffix.lower() == ".mp3" else path
        stream.seek(0)
        try:
            with soundfile.SoundFile(source) as file:
                _check_header(file.frames, file.channels, file.extra_info)
                samples = file.read(file.frames, dtype="float32", always_2d=True)
                if file.format == "MP3" and isinstance(source, io.BytesIO):
                    _check_all_is_decoded(source.read())
                if _lost_samples(file.format, file.extra_info, file.frames - len(samples), stream):
                    raise InputError("the sound is cut off or damaged; copy or save it again")
                sound = Sound(samples, file.samplerate, file.subtype)
        except (soundfile.SoundFileError, TypeError) as error:  # TypeError: headerless .raw.
            raise InputError(
                "it is damaged, or not sound that can be read; save it as WAV or FLAC"
            ) from error
        if not samples.size:
            raise InputError("it holds no samples, or is cut off; copy or save it again")
        if not np.isfinite(samples).all():
            raise InputError("some samples are NaN or infinite; repair them or cut them out")
    return sound


def check_sound_output(path: Path, rate: float, channels: int) -> None:
    require_extra("torch", "soundfile", f"{path}: sound")
    with naming(path):
        form = _FORMATS.get(path.suffix.lower())
        if form is None:
            raise InputError(f"unknown sound format; end the name in one of {' '.join(SUFFIXES)}")
        if not 1 <= rate < 2**31 or rate != int(rate):
            raise InputError(f"a sound file cannot run at {rate:.10g} Hz; give a whole number")
        if not _can_write(form, None, int(rate), channels):
            raise InputError(
                f"{form} cannot hold {channels}-channel sound at {rate:.10g} Hz; write .wav"
            )


def write_sound(path: Path, samples: NDArray[Any], rate: int, subtype: str) -> str | None:
    """Write in `subtype` if the format allows. Returns a note if the sound was audibly clipped."""
    channels = samples.shape[1]
    check_sound_output(path, rate, channels)
    import soundfile

    form = _FORMATS[path.suffix.lower()]
    if not _can_write(form, subtype, rate, channels):
        subtype = soundfile.default_subtype(form)
    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    if not np.isfinite(peak):
        raise InputError(f"{path}: some samples are NaN or infinite; repair them first")
    limit = _limit(subtype)
    with safe_path(path) as temporary:
        # Encoded in memory, since headers need seeking and libsndfile hides why a write failed.
        buffer = io.BytesIO()
        with soundfile.SoundFile(buffer, "w", rate, channels, subtype, format=form) as file:
            for start in range(0, len(samples), _BLOCK_FRAMES):
                file.write(samples[start : start + _BLOCK_FRAMES].clip(-limit, limit))
        temporary.write_bytes(buffer.getbuffer())
    if peak <= _NOTICEABLE_PEAK * limit:
        return None
    clipped = np.count_nonzero(samples > 1) + np.count_nonzero(samples < -1)
    return (
        f"{path}: clipped {clipped:,} of {samples.size:,} samples, which reached {peak:.3g} times "
        "full scale; turn the input down to keep them"
    )


def _check_header(frames: int, channels: int, log: str) -> None:
    # libsndfile reads what is left of a cut-off WAV or AIFF, and only its log tells.
    short = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    if frames == _UNKNOWN_FRAMES or (short and int(short[2]) < int(short[1]) < _STREAMED_BYTES):
        raise InputError("the sound is cut off or was never finished; copy or save it again")
    if frames * channels > MAX_SAMPLES:
        raise InputError(
            f"{frames * channels:,} samples is over the limit of {MAX_SAMPLES:,}; "
            "split the recording"
        )


def _check_all_is_decoded(rest: bytes) -> None:
    """libsndfile stops an MP3 at its stated or guessed length, even if more frames follow."""
    goes_on = _MP3_FRAME.match(rest) or rest.startswith(b"ID3")
    if goes_on and len(_MP3_FRAME.findall(rest)) > _PADDING_FRAMES:
        raise InputError(
            "the MP3 does not state its whole length, so only its start can be read; "
            "convert it to WAV or FLAC"
        )


def _lost_samples(form: str, log: str, shortfall: int, stream: BinaryIO) -> bool:
    """libsndfile passes over the parts of compressed sound that it cannot decode."""
    if form == "MP3":  # Without a Xing or Info frame the stated length is only a guess.
        return shortfall > 0 and bool(re.search(rb"\0{4}(?:Xing|Info)", stream.read()))
    if "Junk after the last page" in log and stream.read()[-128:-125] != b"TAG":  # An ID3 tag.
        return True
    return shortfall > 0 or "libogg reports a hole" in log


def _can_write(form: str, subtype: str | None, rate: int, channels: int) -> bool:
    """Try it: `check_format` knows nothing of rates, and passes subtypes that have no encoder."""
    import soundfile

    if form == "OGG" and (rate > 200_000 or channels > 255):  # Vorbis crashes instead of refusing.
        return False
    try:
        with soundfile.SoundFile(io.BytesIO(), "w", rate, channels, subtype, format=form) as file:
            file.write(np.zeros((1, channels)))
    except (soundfile.SoundFileError, ValueError):
        return False
    return True


def _limit(subtype: str) -> float:
    if subtype in ("FLOAT", "DOUBLE"):
        return np.inf
    # libsndfile saturates PCM, but its other encoders can wrap round at exactly 1.
    return 1.0 if subtype.startswith("PCM") else 1 - 2**-15
