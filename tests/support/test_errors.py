import shlex
import sys

import pytest

from sincfit.support.errors import MissingExtraError, require_extra


def test_a_missing_extra_is_installed_by_the_running_python(monkeypatch):
    require_extra("video", "json", "MP4")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(MissingExtraError, match="MP4 needs the video extra; run: ") as raised:
        require_extra("video", "av", "MP4")
    words = shlex.split(str(raised.value).split("run: ")[1])
    assert words == [sys.executable, "-m", "pip", "install", "sincfit[video]"]
