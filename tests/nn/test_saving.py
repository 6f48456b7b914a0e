"""Fields that are saved, loaded, interrupted and resumed."""

from pathlib import Path

import numpy as np
import pytest
import torch

import sincfit
from sincfit import nn
from sincfit.nn import objective, training

from .helpers import T, fit, rms


def test_a_state_dict_carries_the_units():
    field = fit(2 * T, 100 * np.sin(T) + 5, steps=30)
    field.load_state_dict(fit(T, np.sin(T)).state_dict())
    assert rms(field(T) - np.sin(T)) < 1e-3


def test_a_file_of_format_1_still_opens():
    field = sincfit.load(Path(__file__).with_name("format-1.safetensors"))
    np.testing.assert_allclose(field(T), np.sin(T), atol=2e-3)


@pytest.mark.parametrize("encoding", ["sinc", "fourier", "random"])
def test_every_encoding_fits_and_reloads(encoding, tmp_path):
    fit(T, np.sin(3 * T), activation="relu", encoding=encoding, rng=5).save(tmp_path / "f")
    assert rms(sincfit.load(tmp_path / "f")(T) - np.sin(3 * T)) < 0.03


def test_a_users_activation(tmp_path):
    class Bump(nn.Activation):
        def shape(self, z):
            return 1 / (1 + z * z)

    fit(T, np.sin(T), activation="bump").save(tmp_path / "class")
    fit(T, np.sin(T), activation=torch.tanh).save(tmp_path / "function")
    assert rms(sincfit.load(tmp_path / "class")(T) - np.sin(T)) < 0.01
    assert rms(nn.Field.load(tmp_path / "function", torch.tanh)(T) - np.sin(T)) < 0.01
    with pytest.raises(ValueError, match="activation of your own"):
        sincfit.load(tmp_path / "function")
    with pytest.raises(ValueError, match="values that it was saved with"):
        nn.Field.load(tmp_path / "function", torch.sin)


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_an_interrupted_run_resumes_to_the_same_network(holdout, tmp_path, monkeypatch):
    options, rows = {"batch": 64, "holdout": holdout}, objective.Batches.rows
    expected = fit(T, np.sin(T), **options)
    taken = []

    def interrupted(self, step):
        taken.append(step)
        if len(taken) == 43:
            raise KeyboardInterrupt
        return rows(self, step)

    monkeypatch.setattr(objective.Batches, "rows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(T, np.sin(T), checkpoint=tmp_path / "run", **options)
    assert rms(sincfit.load(tmp_path / "run")(T) - np.sin(T)) < 0.1
    resumed = fit(T, np.sin(T), checkpoint=tmp_path / "run", **options)
    assert len(taken) == 101
    np.testing.assert_array_equal(resumed(T), expected(T))


def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path):
    fit(T, np.sin(T), steps=2 * training.CHECK_STEPS, checkpoint=tmp_path / "run")
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(ValueError, match="not a checkpoint of these samples"):
        fit(T, np.cos(T), checkpoint=tmp_path / "run")
    assert (tmp_path / "run").read_bytes() == before
    fit(T, np.sin(T), steps=5, checkpoint=tmp_path / "own", activation=lambda z: z.tanh())
    with pytest.raises(ValueError, match="not a checkpoint of these samples"):
        fit(T, np.sin(T), checkpoint=tmp_path / "own", activation=lambda z: z.sin())
