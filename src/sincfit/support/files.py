"""Writing outputs so that a failure never harms a file that was already there."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard

from sincfit.support.errors import InputError


def is_printed(output: Path | str | None) -> bool:
    return str(output) in ("-", "/dev/stdout")


@contextmanager
def safe_path(path: Path | str) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, and move it into place if the block succeeds.

    Devices and pipes, such as /dev/stdout, cannot be replaced and are yielded as they are.
    An `OSError` on the way, such as a full disk, becomes an `InputError` that names `path`.
    """
    path = Path(path)
    with _reporting(path):
        if is_stream(path):
            yield path
        else:
            with _replacing(path.resolve(), path.suffix) as temporary:
                yield temporary


def make_folder(path: Path) -> None:
    with _reporting(path):
        path.mkdir(parents=True, exist_ok=True)


def is_disk_full(error: BaseException | None) -> TypeGuard[OSError]:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_outputs(
    outputs: Iterable[Path | str | None],
    inputs: Iterable[Path | str | None],
    *,
    new_folders: bool = False,
) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other.

    `None`, "-" and devices are passed over. With `new_folders`, folders may be yet to be made.
    """
    taken = {_identity(path): f"the input {path}" for path in _files(inputs)}
    for path in _files(outputs):
        folder = Path(os.path.realpath(path)).parent
        if new_folders:
            folder = next(each for each in (folder, *folder.parents) if each.exists())
            if not folder.is_dir():
                raise InputError(f"{path}: {folder.name} is a file; choose another folder")
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; give a file name")
        if not folder.is_dir():
            raise InputError(f"{path}: the folder {folder} does not exist; create it first")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"{path}: no permission to write it; choose another output")
        if other := taken.get(_identity(path)):
            raise InputError(f"{path}: this would overwrite {other}; choose another name")
        taken[_identity(path)] = f"the output {path}"


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader left, as `head` does: nothing is wrong with the output.
    except OSError as error:
        cure = "free some space, or write elsewhere" if is_disk_full(error) else "write elsewhere"
        raise InputError(f"{path}: cannot write it ({error.strerror or error}); {cure}") from error


@contextmanager
def _replacing(target: Path, suffix: str) -> Iterator[Path]:
    temporary = target.with_name(f".sincfit-{secrets.token_hex(6)}{suffix}")
    try:
        temporary.touch(exist_ok=False)  # Unlike mkstemp, this follows the umask.
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        _check_room_is_left(temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _check_room_is_left(path: Path) -> None:
    """Writers in C, such as that of `np.save`, can miss that a full disk cut them short."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        file.write(b"\0")
        file.truncate(size)


def is_stream(path: Path) -> bool:
    # A redirected /dev/stdout is a regular file, but the shell holds it open.
    if str(path) in ("/dev/stdout", "/dev/stderr") or path.parent == Path("/dev/fd"):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def _files(paths: Iterable[Path | str | None]) -> Iterator[Path]:
    for path in paths:
        try:
            if path is not None and str(path) != "-" and not is_stream(Path(path)):
                yield Path(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the name") from error


def _identity(path: Path) -> object:
    """Something equal for two names of one file, hard links included."""
    if not path.exists():
        name = os.path.realpath(path)
        ignores_case = sys.platform in ("darwin", "win32")
        return name.casefold() if ignores_case else name
    status = path.stat()
    return status.st_dev, status.st_ino
