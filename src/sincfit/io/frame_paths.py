"""The paths in a scene's file, which may come from any system: finding them and naming them."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from sincfit.io.images import SUFFIXES
from sincfit.support.errors import InputError

# Formats that cannot be read are found too, so that they are refused and not called missing.
_SUFFIXES = (*SUFFIXES, ".exr", ".heic", ".dng")
# JSON reads the lone backslashes of ".\train\r_0" as a tab and a carriage return.
_SLASHES = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"})
_LONGEST_NAME_BYTES = 200


def as_stated_path(value: object, key: str) -> PurePosixPath:
    if not isinstance(value, str):
        raise InputError(f"{key} is not text; put the image's path in quotes")
    path = value.strip(" ").translate(_SLASHES)
    return PurePosixPath(re.sub(r"^[A-Za-z]:/", "/", path))


def without_suffix(path: PurePosixPath) -> PurePosixPath:
    """The path less its format. The .5 of frame_1.5 is no format."""
    return path.parent / path.stem if path.suffix.lower() in _SUFFIXES else path


def unique_names(paths: Sequence[PurePosixPath | None]) -> list[str]:
    """A file stem for each frame, distinct even where a file system ignores case."""

    def name(index: int, depth: int) -> str:
        path = paths[index]
        parts = without_suffix(path).parts[-depth:] if path else ()
        text = "_".join(part for part in parts if part.strip("./"))
        safe = re.sub(r'[<>:"|?*\x00-\x1f\ud800-\udfff]', "_", text)
        short = safe.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
        return short.strip(". ") or f"frame_{index:04d}"

    names = [name(index, 1) for index in range(len(paths))]
    for depth in (2, 3):
        counts = Counter(map(_folded, names))
        names = [name(i, depth) if counts[_folded(old)] > 1 else old for i, old in enumerate(names)]
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for index, stem in enumerate(names):
        while _folded(names[index]) in taken:
            repeats[stem] += 1
            names[index] = f"{stem}_{repeats[stem] + 1}"
        taken.add(_folded(names[index]))
    return names


class ImageFinder:
    """Finds the images that one JSON file names, listing each folder once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._claims: dict[Path, str] = {}

    def find(self, stated: PurePosixPath) -> Path | None:
        found, claim = self._search(stated), _folded(str(without_suffix(stated)))
        if found and self._claims.setdefault(found, claim) != claim:
            raise InputError(
                f"two different paths could both mean {found}; "
                "give the paths from this file's folder"
            )
        return found

    def _search(self, stated: PurePosixPath) -> Path | None:
        if os.path.isfile(self._folder / stated):  # noqa: PTH113 (Path's raises on a long name)
            return self._folder / stated
        # A path written in another place still ends as it does here. A relative one keeps its
        # last folder, so that a missing test/r_0 is not taken for some other r_0.
        parts = stated.parts
        ends = [parts[start:] for start in range(max(len(parts) - 1, 1))]
        if stated.is_absolute():
            ends += [(stated.name,), ("images", stated.name)]
        return next((found for end in ends if end and (found := self._find_under(end))), None)

    def _find_under(self, parts: tuple[str, ...]) -> Path | None:
        folder: Path | None = self._folder
        for part in parts[:-1]:
            if folder is not None:
                folder = folder / part if part in ("..", "/") else self._entry(folder, [part])
        if folder is None:
            return None
        # Blender's scenes leave out ".png", so it goes before the other formats.
        for suffixes in ([""], [".png"], _SUFFIXES):
            found = self._entry(folder, [parts[-1] + suffix for suffix in suffixes])
            if found and os.path.isfile(found):  # noqa: PTH113
                return found
        return None

    def _entry(self, folder: Path, names: list[str]) -> Path | None:
        """What the folder holds under one of these names, in any case."""
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        matches = [path for name in names for path in self._listings[folder].get(_folded(name), [])]
        if len(names) == 1 and folder / names[0] in matches:
            return folder / names[0]
        if len(matches) > 1:
            raise InputError(f"it could be {matches[0]} or {matches[1]}; give the exact name")
        return matches[0] if matches else None


def _listing(folder: Path) -> dict[str, list[Path]]:
    entries = defaultdict(list)
    try:
        for path in sorted(folder.iterdir()):
            entries[_folded(path.name)].append(path)
    except OSError:
        return {}
    return entries


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
