"""The sinc paper's Table 1: new views from a plain network with each of four activations.

One scene, lego, at 100 × 100 pixels; 4 × 128 units; 1,000 steps. Every activation gets the same
optimiser, starting frequency and occupied cells, and none is tuned. --full has 200 × 200 pixels,
8 × 256 units and 100,000 steps.
"""

from protocol import data_file, parser, print_row

from sincfit import nerf

PUBLISHED = {
    "gaussian": "31.13, 0.947",
    "sine": "28.96, 0.933",
    "gabor": "30.33, 0.941",
    "sinc": "31.37, 0.947",
}
REDUCED = {"downscale": 2, "steps": 1000}
FULL = {"steps": 100_000, "width": 256, "hidden_layers": 8}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("activations", nargs="*", default=PUBLISHED)
    given = options.parse_args()
    scene = nerf.read_scene(data_file("scenes/lego/transforms_train.json"))
    print_row("Activation", "PSNR", "SSIM", "Seconds", "Published")
    for name in given.activations:
        field = nerf.train(scene, model="plain", activation=name, **FULL if given.full else REDUCED)
        scores, seconds = field.evaluate(scene), round(field.report.seconds)
        print_row(
            name, f"{scores.psnr:.2f}", f"{scores.ssim:.3f}", seconds, PUBLISHED.get(name, "")
        )
