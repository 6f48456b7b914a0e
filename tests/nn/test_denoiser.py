"""The patch denoiser: its activation, its training, the images it takes and its files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import sincfit
from sincfit.nn import Denoiser, denoiser, train_denoiser
from sincfit.support.errors import FitWarning, InputError
from sincfit.support.modelfiles import write_model

from .helpers import rms

SMALL = {"patch": 3, "width": 12, "device": "cpu"}


def waves(count, *shape, seed=0):
    """Smooth 8-bit images."""
    rng = np.random.default_rng(seed)
    phase = np.tensordot(rng.uniform(0, 0.3, (count, len(shape))), np.indices(shape), 1)
    return (128 + 90 * np.sin(phase)).astype(np.uint8)


def corrupted(images):
    return (images + np.random.default_rng(1).normal(0, 20, images.shape)).clip(0, 255)


@pytest.fixture(scope="module")
def grey():
    return train_denoiser(waves(20, 24, 24), noise=20, steps=60, **SMALL)


@pytest.fixture(scope="module")
def colour():
    images = [*waves(8, 24, 30, 3), *waves(8, 40, 20, 3)]
    return train_denoiser(images, noise=20, steps=60, **SMALL)


@pytest.fixture
def noisy():
    return corrupted(waves(1, 21, 34, seed=5)[0]).astype(np.uint8)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-6), (torch.float64, 1e-13)])
@pytest.mark.parametrize("bandwidth", [1, 13, 15])
def test_the_activation_and_two_derivatives_match_the_sum_of_cosines(dtype, tolerance, bandwidth):
    near = np.add.outer([-3, 0, 1], [0, 1e-30, 1e-12, -1e-7, 1e-5, -1e-3, 0.5]).ravel()
    z = torch.tensor([*near, *np.linspace(-1, 1, 201)], dtype=dtype, requires_grad=True)
    rates = 2j * np.pi * (np.arange(bandwidth) - bandwidth // 2)
    terms = np.exp(np.outer(z.detach().double().numpy(), rates))
    found = denoiser.dirichlet(z, bandwidth)
    for order in range(3):
        expected, size = (terms * rates**order).mean(axis=1).real, (np.pi * bandwidth) ** order
        np.testing.assert_allclose(found.detach().numpy(), expected, atol=tolerance * size, rtol=0)
        (found,) = torch.autograd.grad(found.sum(), z, create_graph=True)


def test_training_halves_the_noise_on_new_images(grey, colour):
    relu = train_denoiser(waves(20, 24, 24), noise=20, steps=60, activation="relu", **SMALL)
    for model, shape in (grey, (40, 50)), (relu, (40, 50)), (colour, (40, 50, 3)):
        clean = waves(3, *shape, seed=7)
        assert rms(model(corrupted(clean)) - clean) < 10


def test_training_is_repeatable_and_leaves_the_global_generator_alone(capsys):
    state, images = torch.get_rng_state(), waves(4, 12, 12)
    first = train_denoiser(images, noise=20, steps=2, **SMALL)
    with torch.inference_mode():
        again = train_denoiser(torch.tensor(images), noise=20, steps=2, progress=True, **SMALL)
    other = train_denoiser(images, noise=20, steps=2, rng=1, **SMALL)
    assert torch.equal(first.hidden.weight, again.hidden.weight)
    assert not torch.equal(first.hidden.weight, other.hidden.weight)
    assert torch.equal(state, torch.get_rng_state())
    assert not capsys.readouterr().out


def test_units_do_not_matter(noisy):
    def result(gain, offset):
        images = waves(4, 12, 12) * gain + offset
        model = train_denoiser(images, noise=20 * gain, steps=5, **SMALL)
        return (model(noisy * gain + offset) - offset) / gain

    np.testing.assert_allclose(result(1e-3, 1e6), result(1.0, 0), atol=0.01)


def test_clipped_noise_does_not_turn_black_grey():
    black = np.zeros((2, 16, 16), np.uint8)
    model = train_denoiser(black, noise=20, clip=True, steps=40, **SMALL)
    assert abs(model(corrupted(black)).mean()) < 1 < 6 < corrupted(black).mean()


@pytest.mark.parametrize(
    ("dtype", "unit", "tolerance"),
    [("u1", 1, 0.51), ("u2", 257, 0.01), (">u2", 257, 0.01), ("f2", 1, 0.1), ("f4", 1, 1e-3)],
)
def test_the_result_has_the_type_and_depth_of_the_input(grey, noisy, dtype, unit, tolerance):
    result = grey((noisy * float(unit)).astype(dtype))
    assert result.dtype == dtype
    np.testing.assert_allclose(result / unit, grey(noisy * 1.0), atol=tolerance)


def test_a_model_of_floats_up_to_one_takes_bytes(noisy):
    model = train_denoiser(waves(4, 12, 12) / 255, noise=0.08, steps=5, **SMALL)
    np.testing.assert_allclose(model(noisy), 255 * model(noisy / 255).clip(0, 1), atol=0.51)


def test_whole_numbers_never_wrap_round(grey):
    board = (np.indices((16, 16)).sum(axis=0) // 8 % 2 * 255).astype(np.uint8)
    np.testing.assert_allclose(grey(board), grey(board * 1.0).clip(0, 255), atol=0.51)


def test_tensors_give_tensors_and_gradients(grey, noisy):
    assert torch.equal(grey(torch.tensor(noisy)), torch.tensor(grey(noisy)))
    assert grey(torch.tensor(noisy).bfloat16()).dtype == torch.bfloat16
    model, x = Denoiser(patch=3, width=4).double(), torch.tensor(noisy[:4, :5] / 255)
    assert torch.autograd.gradcheck(model, x.requires_grad_())
    model(x.detach()).sum().backward()
    assert all(each.grad.abs().sum() > 0 for each in model.parameters())
    assert isinstance(model(noisy / 255), np.ndarray)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 2), (2, 1, 6, 7), (6, 7, 1), (2, 6, 7, 4)])
def test_any_shape_is_kept(grey, shape):
    assert grey(np.full(shape, 90.0)).shape == shape


def test_a_grey_model_takes_each_channel_and_image_alone(grey):
    images = corrupted(waves(2, 9, 11, 3))
    np.testing.assert_allclose(grey(images)[1, ..., 2], grey(images[1, ..., 2]), atol=1e-3)


def test_tiles_are_bounded_and_leave_no_seams(colour, monkeypatch):
    images, sizes = corrupted(waves(2, 37, 45, 3))[:, ::-1], []
    whole = colour(images)
    monkeypatch.setattr(denoiser, "CPU_TILE", 4096)
    with colour.output.register_forward_hook(lambda _, h, y: sizes.append(y.numel())):
        np.testing.assert_allclose(colour(images), whole, atol=1e-3)
    assert max(sizes) < 2 * 4096


@pytest.mark.parametrize("gain", [1 / 255, 257.0])
def test_floats_in_other_units_are_warned_of(grey, noisy, gain):
    with pytest.warns(FitWarning, match="check their scale") as caught:
        grey(noisy * gain)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.ones(5), "one row"),
        (np.ones((0, 5, 3)), "one row"),
        (np.ones((8, 3)), "3 channels"),
        (torch.ones(1, 3, 8, 8), "3 channels"),
        (np.full((8, 8, 3), np.nan), "NaN"),
        (np.ones((8, 8, 3), bool), "truth"),
    ],
)
def test_bad_images_are_refused(colour, images, message):
    with pytest.raises(InputError, match=message):
        colour(images)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": []}, "no images"),
        ({"images": 3}, "a list"),
        ({"images": np.ones((9, 9))}, "in a list"),
        ({"images": np.ones((9, 9, 3))}, "in a list"),
        ({"images": [np.ones((9, 9)), np.ones((9, 9, 3))]}, "differ"),
        ({"images": [np.ones((9, 9)), np.ones((9, 9), np.uint8)]}, "differ"),
        ({"images": [np.ones((9, 9)), np.full((9, 9), np.inf)]}, "image 1: it holds NaN"),
        ({"images": np.full((1, 9, 9), 7.0), "clip": True}, "white"),
        ({"noise": 25}, "same units"),
        ({"noise": 0}, "noise"),
        ({"steps": 0}, "steps"),
        ({"bandwidth": 14}, "odd"),
        ({"activation": "tanh"}, "dirichlet or relu"),
        ({"device": "nowhere"}, "device"),
    ],
)
def test_bad_training_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        train_denoiser(**{"images": np.ones((1, 9, 9)), "noise": 0.1, "steps": 1} | change)


def test_files_and_state_dicts_give_the_same_denoiser(grey, noisy, tmp_path):
    grey.save(tmp_path / "model.safetensors")
    rebuilt = Denoiser(**grey.settings())
    rebuilt.load_state_dict(grey.state_dict())
    for model in sincfit.load(tmp_path / "model.safetensors"), rebuilt:
        assert repr(model) == repr(grey)
        np.testing.assert_allclose(model(noisy * 1.0), grey(noisy * 1.0), atol=1e-4)


def test_a_damaged_file_is_refused(grey, tmp_path):
    write_model(tmp_path / "model.safetensors", replace(grey.to_file(), arrays={}))
    with pytest.raises(InputError, match="do not fit"):
        sincfit.load(tmp_path / "model.safetensors")


def test_a_file_of_format_1_still_gives_its_values():
    model = sincfit.load(Path(__file__).with_name("denoiser-format-1.safetensors"))
    image = np.arange(25.0).reshape(5, 5) ** 2 % 90 + 80
    expected = [97.151, 109.768, 125.078, 129.766, 122.01]
    np.testing.assert_allclose(model(image).diagonal(), expected, atol=2e-3)
