"""How well a field predicts photographs that it was not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sincfit.core.cameras import Camera
from sincfit.io.scenes import Scene, View
from sincfit.nerf.rendering import Rendering
from sincfit.support.arrays import Mask
from sincfit.support.errors import InputError
from sincfit.support.progress import progress_bar
from sincfit.support.reports import counted

WINDOW, DEVIATION = 11, 1.5  # of SSIM, as Wang and others (2004) set them


@dataclass(frozen=True, repr=False)
class Scores:
    """How well a radiance field predicts unseen photographs, on a white background."""

    names: tuple[str, ...]
    """The views' names."""
    psnrs: tuple[float, ...]
    """Each view's peak signal-to-noise ratio, in dB."""
    ssims: tuple[float, ...]
    """Each view's structural similarity; NaN if it is too small or too masked to have one."""

    @property
    def psnr(self) -> float:
        """The mean over the views, as in the NeRF paper."""
        return float(np.mean(self.psnrs))

    @property
    def ssim(self) -> float:
        """The mean over the views."""
        return float(np.mean(self.ssims))

    def __repr__(self) -> str:
        worst, views = int(np.argmin(self.psnrs)), counted(len(self.names), "held-out view")
        return (
            f"PSNR {self.psnr:.2f} dB, SSIM {self.ssim:.3f} on {views}; "
            f"the worst is {self.names[worst]}, at {self.psnrs[worst]:.2f} dB"
        )


def unseen_views(scene: Scene, trained: Sequence[Camera]) -> list[View]:
    poses = np.array([camera.pose for camera in trained])
    views = scene.test or scene.train
    unseen = [view for view in views if not (poses == view.camera.pose).all(axis=(1, 2)).any()]
    if not unseen:
        raise InputError("it was trained on every one of these views; train it with a holdout")
    return unseen


def score(
    render: Callable[[Camera], Rendering], views: Sequence[View], downscale: int, shown: bool
) -> Scores:
    rows = []
    with progress_bar("rendering", len(views), shown) as advance:
        for view in views:
            found = render(view.camera.reduced(downscale)).colour
            rgba, usable = view.pixels(downscale) / 255, view.usable(downscale)
            truth = 1 + (rgba[..., :3] - 1) * rgba[..., 3:]
            if usable is None or usable.any():
                rows.append((view.camera.name, *compare(found, truth, usable)))
            advance(1)
    if not rows:
        raise InputError(
            "the masks cover every held-out pixel; check that white marks the good ones"
        )
    return Scores(*map(tuple, zip(*rows, strict=True)))


def compare(
    found: NDArray[Any], truth: NDArray[Any], usable: Mask | None = None
) -> tuple[float, float]:
    """PSNR and SSIM of images from 0 to 1, over the usable pixels."""
    from skimage.metrics import structural_similarity

    usable = np.ones(truth.shape[:2], bool) if usable is None else usable
    found = np.where(usable[..., None], found, truth)
    psnr = -10 * np.log10(max(np.mean((found - truth)[usable] ** 2), 1e-10))
    inner = np.s_[WINDOW // 2 : -(WINDOW // 2), WINDOW // 2 : -(WINDOW // 2)]
    if not usable[inner].any():
        return float(psnr), np.nan
    _, local = structural_similarity(  # type: ignore[no-untyped-call]
        found,
        truth,
        data_range=1,
        channel_axis=-1,
        gaussian_weights=True,
        sigma=DEVIATION,
        use_sample_covariance=False,
        full=True,
    )
    return float(psnr), float(local[inner][usable[inner]].mean())
