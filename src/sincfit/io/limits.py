"""What is checked before a table is unpacked or parsed: its size, and an archive's checksums."""

import zipfile

from sincfit.support.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 500_000_000
MAX_BYTES = 4 * 2**30
_ZIP_ENTRY = b"PK\1\2"


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{count:,} {noun} is over the limit of {limit:,}; split the table")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        limit = f"{MAX_BYTES / 2**30:g} GiB"
        raise InputError(f"the contents are over the limit of {limit}; split the table")


def check_archive(archive: zipfile.ZipFile) -> None:
    """Readers that stop short of a member's end would never come to its checksum."""
    check_bytes(sum(member.file_size for member in archive.infolist()))
    # A wrong length in the directory makes the entries after it pass for a comment.
    if any(_ZIP_ENTRY in member.comment for member in archive.infolist()):
        raise zipfile.BadZipFile("its directory is broken")
    if archive.testzip() is not None:
        raise zipfile.BadZipFile("a checksum does not match")
