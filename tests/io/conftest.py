import pytest

from sincfit.io.tables import read_table
from sincfit.support.errors import InputError


@pytest.fixture
def read(tmp_path):
    """Read a table from the text of a file."""

    def read_text(text, *, encoding="utf-8", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(encoding))
        return read_table(path, **options)

    return read_text


@pytest.fixture(scope="session")
def outcome():
    """What a file reads as, or None if it gets one line with its name, a cause and a cure."""

    def read_or_refuse(read, path, content):
        path.write_bytes(content)
        try:
            return read(path)
        except InputError as error:
            assert str(error).startswith(f"{path}: ")
            assert str(error).isprintable()
            assert "; " in str(error)
            return None

    return read_or_refuse
