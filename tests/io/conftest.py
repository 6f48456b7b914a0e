import pytest

from sincfit.io.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Read a table from the text of a file."""

    def read_text(text, *, encoding="utf-8", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(encoding))
        return read_table(path, **options)

    return read_text
