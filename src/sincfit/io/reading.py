"""What all readers share: opening a file, finding its text, and saying why it cannot be read."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import chardet

from sincfit.support.errors import InputError

EMPTY = "it is empty; check the step that wrote it"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_LOGGERS = ("imagecodecs", "tifffile", "trimesh.util")


@contextmanager
def accessing() -> Iterator[None]:
    """Turn the system's refusal of a file or a folder into an `InputError`."""
    try:
        yield
    except IsADirectoryError as error:
        raise InputError("this is a folder; name the files in it, as in DIR/*") from error
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror or error}); check the name") from error


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    with accessing(), path.open("rb") as file:
        if not file.peek(1):
            raise InputError(EMPTY)
        yield file


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Turn a decoder's failures into one error, and drop its warnings and remarks."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    for name in _LOGGERS:
        logging.getLogger(name).addFilter(drop)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A dozen unrelated types, and Rust's panic is no Exception.
        cause = re.split(r"[^ -~]|;", str(error))[0][:100].strip() or type(error).__name__
        raise InputError(
            f"it is cut off, damaged or not {kind} ({cause}); copy or save it again"
        ) from error
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(drop)


def as_text(data: bytes, wanted: str) -> str:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"this is not text; give {wanted}")
    return data.decode(encoding, errors="replace")
