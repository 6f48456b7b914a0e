import errno
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs, safe_path


@pytest.fixture
def existing(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    return path


def test_output_appears_only_on_success(existing):
    with safe_path(existing) as temporary:
        temporary.write_text("new")
        assert (temporary.parent, temporary.suffix) == (existing.parent, ".csv")
        assert existing.read_text() == "old"
    assert existing.read_text() == "new"
    assert list(existing.parent.iterdir()) == [existing]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
    ],
)
def test_failure_leaves_the_old_file_and_no_litter(existing, failure, raised):
    with pytest.raises(raised), safe_path(existing) as temporary:
        temporary.write_text("half")
        raise failure
    assert existing.read_text() == "old"
    assert list(existing.parent.iterdir()) == [existing]


def test_a_writer_that_misses_a_full_disk_is_caught(existing):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, usual[1]))
    try:
        with (
            pytest.raises(InputError, match="free some space"),
            safe_path(existing) as temporary,
            temporary.open("wb") as file,
        ):
            np.save(file, np.zeros(100))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert existing.read_text() == "old"


def test_permissions_follow_the_old_file_or_the_umask(existing):
    usual = existing.stat().st_mode
    existing.chmod(0o600)
    fresh = existing.with_name("fresh.csv")
    for path in (existing, fresh):
        with safe_path(path) as temporary:
            temporary.write_text("new")
    assert stat.S_IMODE(existing.stat().st_mode) == 0o600
    assert fresh.stat().st_mode == usual


def test_writes_through_a_symlink(existing):
    link = existing.with_name("link.tsv")
    link.symlink_to(existing)
    with safe_path(link) as temporary:
        assert temporary.suffix == ".tsv"
        temporary.write_text("new")
    assert link.is_symlink()
    assert existing.read_text() == "new"


def test_devices_and_pipes_are_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", Path("/dev/null"), Path("/dev/stdout")):
        with safe_path(path) as given:
            assert given == path
        check_outputs([path, path], [path])


def test_check_outputs_names_the_cause(existing):
    folder = existing.parent
    (folder / "soft.csv").symlink_to(existing)
    (folder / "hard.csv").hardlink_to(existing)
    for outputs, cause in [
        ([folder / "absent" / "a.csv"], "does not exist"),
        ([folder], "is a folder"),
        ([folder / "soft.csv"], "overwrite the input"),
        ([folder / "hard.csv"], "overwrite the input"),
        ([folder / "a.csv", folder / ".." / folder.name / "a.csv"], "overwrite the output"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_outputs(outputs, [existing])
    check_outputs([folder / "a.csv", None, "-"], [existing, "-", folder / "absent.csv"])


def test_does_not_import_pandas():
    code = "import sys, sincfit.support.files; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
