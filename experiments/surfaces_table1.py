"""The surfaces paper's Table 1 and Figure 6: digits denoised by Dirichlet and by ReLU units.

The paper gives no noise level and names no images, so only differences between columns compare.
"""

import time

import numpy as np
from matplotlib.figure import Figure
from protocol import data_file, parser, photograph, print_row, psnr

from sincfit.nn import train_denoiser

UNITS = {"ReLU": {"activation": "relu"}, "BW 13": {"bandwidth": 13}, "BW 15": {"bandwidth": 15}}
PUBLISHED = [  # bandwidths 13 and 15
    [19.4937, 18.2435, 21.0757, 18.1653, 21.6438, 18.1218, 19.5293, 20.6238, 17.3776, 19.0375],
    [19.5803, 18.4304, 21.2634, 18.8332, 22.7251, 18.4101, 20.3216, 21.1987, 17.9627, 19.4225],
]


def digits():
    with np.load(data_file("images/mnist_10k_1k.npz")) as data:
        return data["x_train"] / 255, data["x_test"] / 255


def photographs():
    return [
        np.array([photograph(f"{part}_{index:02}", 256) for index in range(16)])
        for part in ("train", "test")
    ]


def corrupted(images, noise):
    return images + np.random.default_rng(100).normal(0, noise, images.shape)


def scores(results, truths):
    return np.array([psnr(*pair) for pair in zip(results, truths, strict=True)])


def non_local_means(noisy, train, noise):
    """With the strength that is best on a few training images."""
    from skimage.restoration import denoise_nl_means

    def run(images, share):
        axis = -1 if images.ndim == 4 else None
        options = {"h": share * noise, "sigma": noise, "channel_axis": axis}
        return np.array([denoise_nl_means(each, 5, 6, **options) for each in images])

    few = train[: 2**18 // train.shape[1] ** 2]
    trial = corrupted(few, noise)
    return run(noisy, max((0.4, 0.6, 0.8, 1), key=lambda h: scores(run(trial, h), few).mean()))


def print_table(found, published):
    """`found` holds PSNRs, (seeds, images), for each method."""

    def row(name, ours, theirs):
        print_row(name, *(f"{each:.2f}" for each in [*ours, *theirs]), *[""] * (2 - len(theirs)))

    print_row("Image", *found, "published 13", "published 15")
    print_row(*["---"] * (len(found) + 3))
    means = np.array([each.mean(axis=0) for each in found.values()])
    if published:
        for index in range(10):
            row(index + 1, means[:, index], np.array(published)[:, index])
        row("mean of 10", means[:, :10].mean(axis=1), np.mean(published, axis=1))
    row(f"mean of {means.shape[1]:,}", means.mean(axis=1), [])
    row("range over seeds", [np.ptp(each.mean(axis=1)) for each in found.values()], [])


def draw(columns, path):
    figure = Figure((6.4, 8), layout="constrained")
    for index, axes in enumerate(figure.subplots(5, len(columns))):
        for axis, (name, images) in zip(axes, columns.items(), strict=True):
            axis.imshow(images[index].clip(0, 1), cmap="gray", vmin=0, vmax=1)
            axis.set(xticks=[], yticks=[], title=name if index == 0 else "")
            if name != "original":
                axis.set_xlabel(f"{psnr(images[index], columns['original'][index]):.1f} dB")
    figure.savefig(path, dpi=90)
    print(f"Wrote {path}")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="surfaces_figure6.png")
    options.add_argument("--noise", type=float, default=0.4, help="white is 1; never clipped")
    options.add_argument("--seeds", type=int, default=1, help="trainings to average over")
    options.add_argument("--photographs", action="store_true", help="in place of the digits")
    given = options.parse_args()
    train, test = photographs() if given.photographs else digits()
    noisy = corrupted(test, given.noise)
    effort = {"width": 256, "steps": 10_000} if given.full else {}
    results = {"noisy": [noisy], "non-local means": [non_local_means(noisy, train, given.noise)]}
    for name, units in UNITS.items():
        start = time.process_time()
        models = [
            train_denoiser(train, noise=given.noise, clip=False, rng=seed, **units, **effort)
            for seed in range(given.seeds)
        ]
        print(f"{models[0]}; {(time.process_time() - start) / given.seeds:.0f} s of CPU each")
        results[name] = [model(noisy) for model in models]
    found = {name: np.array([scores(run, test) for run in runs]) for name, runs in results.items()}
    print_table(found, None if given.photographs else PUBLISHED)
    shown = {name: results[name][0] for name in ("noisy", "ReLU", "BW 15")}
    draw({"original": test} | shown, given.output)
