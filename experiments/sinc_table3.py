"""The sinc paper's Table 3: sinc against a Hermite sum, and the other activations, on one image.

Each activation gets the same steps, and the best of the same first-layer frequencies.
"""

from protocol import ACTIVATIONS, parser, photograph, print_row, psnr

import sincfit.nn

if __name__ == "__main__":
    full = parser(__doc__).parse_args().full
    side, steps = (512, 5000) if full else (256, 300)
    bands = (8, 16, 32, 64, 128, 256) if full else (16, 40, 100)  # cycles across the image
    pixels = photograph("test_00", side)
    print_row("", "PSNR", "cycles across")
    for name in ACTIVATIONS:
        scores = {}
        for band in bands:
            field = sincfit.nn.fit(
                sincfit.nn.Grid((side, side)),
                pixels,
                activation=name,
                hidden_layers=3,
                steps=steps,
                frequency=band / side,
            )
            scores[band] = psnr(field.render().clip(0, 1), pixels)
        print_row(name, max(scores.values()), max(scores, key=scores.get))
