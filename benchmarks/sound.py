"""Two minutes each on `gt_bach.wav`: `sincfit.nn.fit`, and a SIREN with a first ω of 3000."""

import torch
from common import data_file
from siren import train_siren

import sincfit.nn
from sincfit.io.sound import read_sound

SECONDS = 120


def ratio(estimate: torch.Tensor, truth: torch.Tensor) -> str:
    return f"{10 * (truth.var() / (estimate - truth).square().mean()).log10():.1f} dB"


if __name__ == "__main__" and (path := data_file("audio/gt_bach.wav")):
    y = torch.from_numpy(read_sound(path).samples)
    y, x = y / y.abs().max(), torch.linspace(-1, 1, len(y))[:, None]
    print("signal over error")
    for rate in 1e-4, 2e-4, 4e-4:
        siren, _ = train_siren(x, y, rate=rate, seconds=SECONDS, first_omega=3000)
        print(f"SIREN at rate {rate:g}:", ratio(torch.cat(list(map(siren, x.split(4096)))), y))
    print("sincfit:", ratio(sincfit.nn.fit(x, y, seconds=SECONDS, device="cpu")(x), y))
