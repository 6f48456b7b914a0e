"""Any file that `sincfit train` takes, as samples and a description to keep with the model."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.cli.groups import given
from sincfit.cli.reading import Dialect, Selection, note_on_pooling, refuse_with_coordinates
from sincfit.io import images, sound, volumes
from sincfit.io.rasters import full_scale
from sincfit.nn import Field, Grid
from sincfit.support.errors import InputError, naming


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    x: Grid | NDArray[Any]
    y: NDArray[Any]
    about: dict[str, Any]
    """Its "kind", and what is needed to write a file like it."""
    notes: Sequence[str | None] = ()


def read_source(
    path: Path, coordinates: str | None, selection: Selection, dialect: Dialect
) -> Source:
    suffix, for_tables = path.suffix.lower(), given(selection, dialect)
    if coordinates is not None:
        refuse_with_coordinates(given(selection))
        for_tables.append("--coordinates")
    if suffix in images.SUFFIXES + sound.SUFFIXES:
        if for_tables:
            raise InputError(f"{path}: this is not a table; leave out {for_tables[0]}")
        return _image(path) if suffix in images.SUFFIXES else _sound(path)
    if suffix == ".npy" and not for_tables and (volume := volumes.read_volume(path)) is not None:
        shape = volumes.grid_shape(volume)
        note = f"took it as a grid of {'×'.join(map(str, shape))} cells"
        about = {"kind": "volume", "shape": shape, "depth": volume.size // np.prod(shape).item()}
        return Source(str(path), Grid(shape), volume, about, [note])
    return _table(path, coordinates, selection, dialect)


def quality(source: Source, field: Field) -> Iterator[str]:
    """The error in the terms that are usual for this kind of file."""
    error = np.sqrt(np.mean(np.square(field.report.error))) if field.report else 0
    if source.about["kind"] == "image" and error:
        span = np.nanmax(source.y) - np.nanmin(source.y)  # Float images can exceed their scale.
        peak = max(full_scale(source.about["dtype"]), float(span))
        yield f"  PSNR about {20 * np.log10(peak / error):.1f} dB"
    elif source.about["kind"] == "sound" and error:
        yield f"  signal-to-error ratio about {20 * np.log10(source.y.std() / error):.1f} dB"


def _image(path: Path) -> Source:
    pixels = images.read_image(path)
    *shape, channels = pixels.shape
    about = {"kind": "image", "shape": shape, "depth": channels, "dtype": pixels.dtype.name}
    about["inputs"] = ["row", "column"]
    if channels in (2, 4) and (hidden := pixels[..., -1] == 0).any():
        pixels = pixels.astype(np.promote_types(pixels.dtype, np.float32))
        pixels[hidden, :-1] = 0 if hidden.all() else np.nan  # Colours that nobody sees are unknown.
    return Source(str(path), Grid(tuple(shape)), pixels, about)


def _sound(path: Path) -> Source:
    audio = sound.read_sound(path)
    frames, channels = audio.samples.shape
    about = {"kind": "sound", "shape": [frames], "depth": channels, "inputs": ["seconds"]}
    about |= {"rate": audio.rate, "subtype": audio.subtype}
    return Source(str(path), Grid((frames,), 1 / audio.rate), audio.samples, about)


def _table(path: Path, coordinates: str | None, selection: Selection, dialect: Dialect) -> Source:
    # Imported here, as only tables need pandas.
    from sincfit.cli.maps import doubt_of_a_map
    from sincfit.io.records import select_scattered
    from sincfit.signals.timeline import Timeline

    table = dialect.read(path)
    about: dict[str, Any]
    if coordinates is not None:
        points = select_scattered(table, coordinates, selection.columns, selection.rows)
        about = {"kind": "table", "inputs": points.coordinates, "channels": points.names}
        return Source(table.source, points.x, points.y, about, points.notes)
    record = selection.record(table)
    about = {"kind": "table", "inputs": [record.time_name], "channels": record.names}
    notes = [
        *record.notes,
        note_on_pooling(table, record),
        doubt_of_a_map(table, record, selection),
    ]
    with naming(table.source):
        timeline = Timeline.of(record.t, selection.time_unit)
    if timeline.unit is None:
        return Source(table.source, record.t[:, None], record.y, about, notes)
    about |= {"timeline": asdict(timeline), "zone": record.zone}
    note = f"the network's time is in {timeline.unit} from {timeline.origin}"
    offsets = timeline.offsets(record.t)[:, None]
    return Source(table.source, offsets, record.y, about, [*notes, note])
