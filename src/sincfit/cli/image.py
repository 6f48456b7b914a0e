"""`sincfit image`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import Formats, many_files
from sincfit.cli.outputs import Outputs, working_on
from sincfit.cli.printing import shows_progress
from sincfit.cli.wishes import Wish
from sincfit.support.errors import InputError

# Only TIFF holds floats, so it stays TIFF.
IMAGES = Formats(("png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp"), kept=("tif", "tiff"))
MOST_GREY = 0.25  # of a mask's pixels; a soft brush leaves fewer


@many_files(IMAGES)
def image(
    file: Annotated[Path, Argument(metavar="FILE", help="PNG, JPEG, TIFF, BMP or WebP images.")],
    output: Annotated[
        Path | None, options.output("Write the image: .png, .jpg, .tif, .bmp, .webp or .npy.")
    ] = None,
    plot: options.Plot = None,
    save: options.Save = None,
    size: options.Size = None,
    scale: options.Scale = None,
    missing: Annotated[
        Path | None, Option(metavar="MASK", help="An image that is white where pixels are missing.")
    ] = None,
    known: Annotated[
        Path | None, Option(metavar="MASK", help="An image that is white where they are known.")
    ] = None,
    noise: Annotated[
        float | None,
        Option(metavar="SIZE", help="The noise in the pixels' scale; 0 removes none."),
    ] = None,
    keep_alpha: Annotated[
        bool, Option("--keep-alpha", help="Leave transparent pixels so, instead of filling them.")
    ] = False,
) -> None:
    """Fill an image's missing pixels, denoise it and resize it."""
    from sincfit.cli.renderings import image_writer
    from sincfit.io.images import holds_alpha, read_image
    from sincfit.io.rasters import full_scale

    wish = Wish(size=size, scale=scale)
    wish.check("image", output)
    if missing and known:
        raise InputError("--missing and --known both give the mask; give only one")
    outputs = Outputs(output, plot, save)
    outputs.check(file, missing, known)
    pixels = read_image(file)
    mask = ~_white(missing) if missing else _white(known) if known else None
    if output and not holds_alpha(output) and pixels.shape[2] % 2 == 0:
        is_opaque = pixels[..., -1] == full_scale(pixels.dtype)
        if is_opaque.all():
            pixels = pixels[..., :-1]
        elif mask is None and not keep_alpha and not pixels[~is_opaque, -1].any():
            pixels, mask = pixels[..., :-1], is_opaque
    write = image_writer(output, wish, pixels.shape, pixels.dtype.name) if output else None
    with working_on(file):
        result = sincfit.fit_image(
            pixels, known=mask, noise=noise, keep_alpha=keep_alpha, progress=shows_progress()
        )
    del pixels
    notes = [_note_on_mask(missing, known, mask), *outputs.write(result, write)]
    outputs.report(notes, repr(result), hint="Add -o OUT.png to write it.")


def _white(path: Path) -> Any:
    """Where a mask is light. Marks on a clear layer count, whatever their colour."""
    from sincfit.io.images import read_image

    mask = read_image(path)
    has_layer = mask.shape[2] % 2 == 0 and mask[..., -1].min() == 0
    tones = mask[..., -1] if has_layer else mask[..., : 3 if mask.shape[2] > 2 else 1].max(axis=2)
    white = tones.max()
    if not has_layer and ((tones > white / 4) & (tones < white * 0.75)).mean() > MOST_GREY:
        raise InputError(
            f"{path}: this is a picture, not a mask; paint the marks in white on black, "
            "or on a clear layer"
        )
    return tones > white / 2


def _note_on_mask(missing: Path | None, known: Path | None, mask: Any) -> str | None:
    """A mask the wrong way round would have the picture made up from its scratches."""
    if not (missing or known) or mask.mean() > 0.5:
        return None
    other = "--known" if missing else "--missing"
    return f"the mask marks most pixels as missing; if it is the wrong way round, use {other}"
