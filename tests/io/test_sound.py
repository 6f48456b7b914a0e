import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sincfit.io import sound
from sincfit.io.sound import check_sound_output, read_sound, write_sound
from sincfit.support.errors import InputError

soundfile = pytest.importorskip("soundfile")

RATE = 16_000
TONES = 0.5 * np.sin(2 * np.pi * np.outer(np.arange(20_000) / RATE, [220, 330]))


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    ("suffix", "asked", "kept", "error"),
    [
        (".wav", "PCM_16", "PCM_16", 2**-15),
        (".WAV", "FLOAT", "FLOAT", 1e-7),
        (".wav", "PCM_U8", "PCM_U8", 2**-7),
        (".wav", "MPEG_LAYER_III", "PCM_16", 2**-15),
        (".flac", "PCM_24", "PCM_24", 2**-22),
        (".flac", "FLOAT", "PCM_16", 2**-15),
        (".aif", "PCM_24", "PCM_24", 2**-22),
        (".aiff", "VORBIS", "PCM_16", 2**-15),
        (".ogg", "PCM_16", "VORBIS", 0.1),
        (".mp3", "PCM_16", "MPEG_LAYER_III", 0.1),
    ],
)
def test_round_trip(tmp_path, suffix, asked, kept, error, channels):
    path = tmp_path / f"a{suffix}"
    assert write_sound(path, TONES[:, :channels], RATE, asked) is None
    found = read_sound(path)
    assert (found.rate, found.subtype, found.samples.dtype) == (RATE, kept, np.float32)
    assert_allclose(found.samples, TONES[:, :channels], atol=error)


def test_sixteen_bit_samples_survive_exactly(tmp_path):
    values = np.int16([-32768, -1, 0, 12345, 32767])
    soundfile.write(path := tmp_path / "a.wav", values, RATE)
    found = read_sound(path)
    assert_array_equal(found.samples[:, 0], values / 32768)
    write_sound(path, found.samples, found.rate, found.subtype)
    assert_array_equal(soundfile.read(path, dtype="int16")[0], values)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_32", "ULAW", "ALAW"])
def test_integers_clip_instead_of_wrapping(tmp_path, subtype):
    note = write_sound(path := tmp_path / "a.wav", np.c_[[1.5, -2, 0.5, 1]], RATE, subtype)
    assert "clipped 2 of 4 samples, which reached 2 times" in note
    assert_allclose(read_sound(path).samples[:, 0], [1, -1, 0.5, 1], atol=0.03)


def test_no_note_for_floats_or_a_slight_overshoot(tmp_path):
    path = tmp_path / "a.wav"
    assert write_sound(path, np.c_[[1.001]], RATE, "PCM_16") is None
    assert write_sound(path, np.c_[[1.5]], RATE, "FLOAT") is None
    assert read_sound(path).samples.item() == 1.5


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".ogg"])
def test_cut_off_files_are_refused(tmp_path, suffix):
    write_sound(path := tmp_path / f"cut{suffix}", TONES, RATE, "PCM_16")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(InputError, match=rf"cut\{suffix}: .*(cut off|damaged)"):
        read_sound(path)


def test_a_wav_that_was_written_to_a_pipe_is_read(tmp_path):
    write_sound(path := tmp_path / "a.wav", TONES, RATE, "PCM_16")
    header, _, rest = path.read_bytes().partition(b"data")
    path.write_bytes(header + b"data\xff\xff\xff\xff" + rest[4:])
    assert_allclose(read_sound(path).samples, TONES, atol=2**-15)


def test_unusable_files(tmp_path, monkeypatch):
    def refused(message):
        with pytest.raises(InputError, match=rf"a\.wav: .*{message}"):
            read_sound(path)

    path = tmp_path / "a.wav"
    refused("No such file")
    path.write_text("time,value\n0,1\n")
    refused("not sound")
    soundfile.write(path, np.zeros(0), RATE)
    refused("no samples")
    soundfile.write(path, [0, np.nan], RATE, "FLOAT")
    refused("NaN")
    monkeypatch.setattr(sound, "MAX_SAMPLES", 1)
    refused("2 samples is over the limit of 1")


@pytest.mark.parametrize(
    ("name", "rate", "channels", "message"),
    [
        ("a.m4a", RATE, 1, "unknown sound format"),
        ("a.wav", 100.5, 1, "whole number"),
        ("a.wav", float("nan"), 1, "whole number"),
        ("a.mp3", 96_000, 1, "96000 Hz"),
        ("a.mp3", 44_100, 3, "3-channel"),
        ("a.flac", 44_100, 9, "9-channel"),
        ("a.ogg", 384_000, 1, "384000 Hz"),
    ],
)
def test_outputs_that_cannot_be_written(tmp_path, name, rate, channels, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        check_sound_output(tmp_path / name, rate, channels)


def test_nan_is_not_written(tmp_path):
    with pytest.raises(InputError, match="NaN"):
        write_sound(tmp_path / "a.wav", np.c_[[0, np.nan]], RATE, "PCM_16")
    assert not list(tmp_path.iterdir())
