"""`sincfit.fit_image`, against closed forms and invariances."""

import doctest
from pathlib import Path

import numpy as np
import pytest

import sincfit
from sincfit.images import fitting


def waves(rows, columns):
    return np.stack([np.sin(0.5 * rows + 0.3 * columns + phase) for phase in (0, 1, 2)], axis=-1)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


PIXELS = waves(*np.indices((60, 84)))
KNOWN = np.random.default_rng(0).random((60, 84)) < 0.25


def test_a_quarter_of_the_pixels_is_enough_and_they_are_kept():
    found = sincfit.fit_image(PIXELS, known=KNOWN).render()
    assert found.shape == PIXELS.shape and rms(found - PIXELS) < 0.05
    np.testing.assert_array_equal(found[KNOWN], PIXELS[KNOWN])


def test_every_way_of_marking_pixels_and_every_scale_give_the_same():
    expected = sincfit.fit_image(PIXELS, known=KNOWN).render()
    hidden = np.where(
        KNOWN[..., None], PIXELS, np.random.default_rng(1).normal(0, 99, PIXELS.shape)
    )
    for pixels in np.where(KNOWN[..., None], PIXELS, np.nan), np.dstack([hidden, KNOWN]):
        np.testing.assert_array_equal(sincfit.fit_image(pixels).render()[..., :3], expected)
    shifted = sincfit.fit_image(4e4 + 1e-3 * PIXELS, known=255 * KNOWN).render()
    np.testing.assert_allclose((shifted - 4e4) * 1e3, expected, atol=1e-3)


def test_transparency_is_filled_unless_it_is_to_be_kept():
    pixels = np.dstack([PIXELS, KNOWN])
    assert (sincfit.fit_image(pixels).render()[..., 3] == 1).all()
    np.testing.assert_array_equal(
        sincfit.fit_image(pixels, keep_alpha=True).render()[..., 3], KNOWN
    )


def test_an_edge_is_carried_across_a_scratch():
    rows, columns = np.indices((64, 64))
    edge = np.tanh(rows - 0.4 * columns - 20)
    found = sincfit.fit_image(edge, known=np.abs(columns - 30) > 1).render()
    assert rms((found - edge)[:, 29:32]) < 0.03


def test_a_large_hole_takes_the_shading_around_it():
    rows, columns = np.indices((150, 130))
    ramp = (rows + 2 * columns) / 400
    found = sincfit.fit_image(ramp, known=np.hypot(rows - 70, columns - 60) > 40).render()
    assert np.abs(found - ramp).max() < 0.08


@pytest.mark.parametrize(("known", "error"), [(None, 0.05), (KNOWN, 0.11)])
def test_noise_is_measured_and_removed(known, error):
    smooth = waves(*np.indices((60, 84)) / 4)
    image = sincfit.fit_image(
        smooth + np.random.default_rng(1).normal(0, 0.15, smooth.shape), known=known
    )
    assert image.noise == pytest.approx(0.15, rel=0.15)
    assert rms(image.render() - smooth) < error


def test_dense_marks_on_a_flat_ground_are_not_noise():
    page = np.ones((120, 120))
    page[:80] = np.kron(np.random.default_rng(0).random((40, 60)) < 0.5, np.ones((2, 2)))
    assert sincfit.fit_image(page).noise == 0


@pytest.mark.parametrize("share", [1, 0.5, 0.2])
@pytest.mark.parametrize("kind", ["grating", "dither"])
def test_even_patterns_are_not_noise(kind, share):
    rng, (rows, columns) = np.random.default_rng(0), np.indices((128, 128))
    pixels = (
        np.sin(1.1 * columns + 0.4 * rows) if kind == "grating" else rng.random(rows.shape) < 0.5
    )
    assert sincfit.fit_image(pixels, known=rng.random(rows.shape) < share).noise == 0


def test_a_hot_pixel_affects_only_its_surroundings():
    pixels = PIXELS.astype(np.float32)
    pixels[*np.argwhere(KNOWN)[0]] = -3.4e38
    assert rms((sincfit.fit_image(pixels, known=KNOWN).render() - PIXELS)[35:, 45:]) < 0.06


def test_a_small_peak_on_a_wide_dark_ground_is_not_clipped():
    rows, columns = np.indices((400, 400)) - 200
    spot = np.exp(-(rows**2 + columns**2) / 12)
    found = sincfit.fit_image(spot, known=columns != 2).render()
    assert np.abs(found - spot).max() < 0.05


def test_noise_is_measured_beside_a_wide_hole():
    rows, columns = np.indices((300, 300))
    smooth, known = np.sin(0.1 * rows + 0.05 * columns), (rows < 50) & (columns < 50)
    noisy = smooth + np.random.default_rng(1).normal(0, 0.15, smooth.shape)
    assert sincfit.fit_image(noisy, known=known).noise == pytest.approx(0.15, rel=0.1)


def test_a_missing_colour_leaves_the_others_alone():
    pixels = PIXELS.copy()
    pixels[~KNOWN, 0] = np.nan
    found = sincfit.fit_image(pixels).render()
    assert rms(found - PIXELS) < 0.05 and (found[..., 1:] == PIXELS[..., 1:]).all()


def test_values_and_gradients_between_pixels():
    image, x = sincfit.fit_image(PIXELS), np.random.default_rng(0).uniform(8, 50, (5, 7, 2))
    rows, columns = np.moveaxis(x, -1, 0)
    np.testing.assert_allclose(image(x), waves(rows, columns), atol=1e-3)
    slopes = waves(rows + np.pi, columns)[..., None] * [0.5, 0.3]
    np.testing.assert_allclose(image.gradient(x), slopes, atol=2e-3)
    assert np.isnan(image([[-1, 3], [np.nan, 3]])).all()


def test_enlarging_interpolates_and_shrinking_averages():
    rows, columns = np.ix_((np.arange(150) + 0.5) * 0.4 - 0.5, (np.arange(168) + 0.5) / 2 - 0.5)
    large = sincfit.fit_image(PIXELS).render((150, 168))
    np.testing.assert_allclose(
        large[20:-20, 20:-20], waves(rows, columns)[20:-20, 20:-20], atol=1e-3
    )
    board = np.indices((60, 84)).sum(axis=0) % 2
    np.testing.assert_allclose(sincfit.fit_image(board, noise=0).render((15, 21)), 0.5, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2, 2), (40, 40, 3)])
def test_one_known_pixel_of_any_shape_fills_all(shape):
    known = np.zeros(shape[:2], bool)
    known[0, 0] = True
    image = sincfit.fit_image(np.full(shape, 7, np.uint8), known=known)
    np.testing.assert_allclose(image.render((5, 4)), np.full((5, 4, *shape[2:]), 7), rtol=1e-5)


def test_saving_and_format_1(tmp_path):
    image = sincfit.fit_image(PIXELS, known=KNOWN)
    image.save(tmp_path / "m")
    loaded = sincfit.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.render((9, 9)), image.render((9, 9)))
    assert repr(loaded) == repr(image) and len(loaded.plot()) == 1
    old = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    np.testing.assert_array_equal(old.render(), np.arange(12).reshape(3, 4))


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (np.zeros(5), {}, "shape"),
        (np.zeros((3, 8, 8)), {}, "channels on a last axis"),
        (np.full((8, 8), np.nan), {}, "no pixel is known"),
        (PIXELS, {"known": KNOWN.T}, "mask has the shape"),
        (PIXELS, {"noise": -1}, "noise"),
    ],
)
def test_bad_input_is_named(pixels, options, message):
    with pytest.raises(ValueError, match=message):
        sincfit.fit_image(pixels, **options)


def test_the_docstrings_example():
    assert doctest.testmod(fitting) == (0, 3)


def test_flat_colours_keep_their_sides_of_an_edge(monkeypatch):
    rows, columns = np.indices(KNOWN.shape)
    rings = np.clip(3 * np.sin(np.hypot(rows - 25, columns - 40) / 2.5), -1, 1)
    drawn = rms(sincfit.fit_image(rings, known=KNOWN).render() - rings)
    monkeypatch.setattr("sincfit.images.fitting.drawn_to_known", lambda values, known: values)
    assert drawn < 0.995 * rms(sincfit.fit_image(rings, known=KNOWN).render() - rings)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_threads_do_not_change_the_result(monkeypatch, noise):
    monkeypatch.setattr("sincfit.images.filling.BAND", 1)  # Each row of patches is then a band.
    monkeypatch.setattr("sincfit.images.tones.RUNS", 7)
    found = []
    for threads in 1, 5:
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        found.append(sincfit.fit_image(PIXELS, known=KNOWN, noise=noise).render())
    np.testing.assert_array_equal(*found)


def test_the_order_in_memory_does_not_matter():
    found = sincfit.fit_image(np.asfortranarray(PIXELS), known=np.asfortranarray(KNOWN))
    np.testing.assert_array_equal(found.pixels, sincfit.fit_image(PIXELS, known=KNOWN).pixels)


@pytest.mark.parametrize("share", [0.002, 0.03, 0.999])
def test_every_pixel_is_filled_within_the_known_range(share):
    rng = np.random.default_rng(0)
    for shape in (2, 301), (301, 2), (75, 93):
        known = rng.random(shape) < share
        known[0, 0], known[-1, -1] = True, False
        found = sincfit.fit_image(rng.uniform(5, 6, shape), known=known, noise=0).render()
        assert found.min() >= 5 and found.max() <= 6


def test_the_report_counts_in_words_and_orders_are_checked():
    image = sincfit.fit_image([[1.0, np.nan]])
    assert "1 channel of float64\n  filled 1 missing pixel (50.0%)" in repr(image)
    for nu in 1, (3, 0), (0.5, 0):
        with pytest.raises(ValueError, match="nu must"):
            image([0, 0], nu)


def test_a_signed_last_channel_is_not_taken_for_alpha():
    field = np.moveaxis(np.indices((20, 30)) - 10.0, 0, -1)
    np.testing.assert_array_equal(sincfit.fit_image(field).render(), field)
