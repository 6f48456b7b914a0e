"""`sincfit image`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sincfit
from sincfit.cli import options
from sincfit.cli.batch.command import Formats, many_files
from sincfit.cli.printing import say, say_written, shows_progress
from sincfit.support.errors import InputError, naming
from sincfit.support.files import check_model_output, check_outputs

# Only TIFF holds floats, so it stays TIFF.
IMAGES = Formats(("png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp"), kept=("tif", "tiff"))


@many_files(IMAGES)
def image(
    file: Annotated[Path, Argument(metavar="FILE...", help="PNG, JPEG, TIFF, BMP or WebP images.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write the image.")
    ] = None,
    missing: Annotated[
        Path | None, Option(metavar="MASK", help="An image that is white where pixels are missing.")
    ] = None,
    known: Annotated[
        Path | None, Option(metavar="MASK", help="An image that is white where they are known.")
    ] = None,
    noise: Annotated[
        float | None, Option(metavar="S", help="The noise in the pixels' scale; 0 removes none.")
    ] = None,
    keep_alpha: Annotated[
        bool, Option("--keep-alpha", help="Leave transparent pixels so, instead of filling them.")
    ] = False,
    size: Annotated[str | None, Option(metavar="WxH", help="Write at this size.")] = None,
    scale: Annotated[float | None, Option(metavar="F", help="Write F times as large.")] = None,
    save: options.Save = None,
) -> None:
    """Fill an image's missing pixels, remove its noise, and write it at any size."""
    from sincfit.io.images import full_scale, holds_alpha, read_image

    if not (output or save):
        raise InputError("the result would be lost; give -o OUT or --save MODEL")
    if not output and (size, scale) != (None, None):
        raise InputError("--size and --scale set the size of the output; add -o OUT")
    if missing and known:
        raise InputError("--missing and --known both give the mask; give only one")
    check_model_output(save)
    check_outputs([output, save], [file, missing, known])
    pixels = read_image(file)
    mask = ~_white(missing) if missing else _white(known) if known else None
    if output and not holds_alpha(output) and pixels.shape[2] % 2 == 0:
        is_opaque = pixels[..., -1] == full_scale(pixels.dtype)
        if is_opaque.all():
            pixels = pixels[..., :-1]
        elif mask is None and not keep_alpha and not pixels[~is_opaque, -1].any():
            pixels, mask = pixels[..., :-1], is_opaque
    write = output and image_writer(pixels.shape, pixels.dtype.name, output, size, scale)
    with naming(file):
        result = sincfit.fit_image(
            pixels, known=mask, noise=noise, keep_alpha=keep_alpha, progress=shows_progress()
        )
    del pixels
    if save:
        result.save(save)
    if write and (note := write(result)):
        say(f"Note: {note}")
    say(repr(result))
    say_written(output, save, aside=False)


def image_writer(
    shape: tuple[int, ...], dtype: str, output: Path, size: str | None, scale: float | None
) -> Callable[[Any], str | None]:
    from sincfit.cli.renderings import Wish, writer

    about = {"kind": "image", "shape": shape[:2], "depth": shape[2], "dtype": dtype}
    write = writer(about, output, Wish(size=size, scale=scale))
    return lambda result: write(
        replace(result, findings=replace(result.findings, has_channels=True))
    )


def _white(path: Path) -> Any:
    """Where a mask is light. Marks on a clear layer count, whatever their colour."""
    from sincfit.io.images import read_image

    mask = read_image(path)
    has_layer = mask.shape[2] % 2 == 0 and mask[..., -1].min() == 0
    tones = mask[..., -1] if has_layer else mask[..., : 3 if mask.shape[2] > 2 else 1].max(axis=2)
    return tones > tones.max() / 2
