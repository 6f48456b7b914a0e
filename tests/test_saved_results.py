"""What every kind of saved result promises. The subjects' own tests pin the fixtures' values."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps
from numpy.testing import assert_equal

import sincfit
from sincfit.loading import KINDS
from sincfit.support.errors import InputError
from sincfit.support.modelfiles import ModelFile, read_model, write_model

FIXTURES = {read_model(p).kind: p for p in Path(__file__).parent.glob("*/*format-1.safetensors")}
USES = {
    "series": lambda f: (f(f.t, 1), f.std(f.t[:5]), f.integrate(*f.domain)),
    "scattered": lambda f: (f(f.x[:20]), f.std(f.x[:5])),
    "equations": lambda m: (str(m.equations), m.simulate(m.runs[0].states[0], [0, 0.1])),
    "attractor": lambda attractor: (attractor.t, attractor.points),
    "field": lambda field: field(np.linspace(field.scaling.low, field.scaling.high, 5)),
    "denoiser": lambda denoiser: denoiser(np.arange(25.0).reshape(5, 5)),
    "image": lambda image: image.render((9, 9)),
    "radiance": lambda field: field.render(field.cameras[0].resized(6, 6)).colour,
    "surface": lambda surface: surface(surface.centre + np.eye(surface.dimensions) / 2),
    "band-limited": lambda f: (f.coefficients, f.gradient(f.bounds / 3)),
    "learned": lambda f: (f.noise, f.freedom, f(f.bounds / 3)),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_every_kind_has_a_small_fixture(kind):
    assert FIXTURES[kind].stat().st_size < 250_000


@every_kind
def test_copies_give_the_same_values(tmp_path, kind):
    use, result = USES[kind], sincfit.load(FIXTURES[kind])
    unused = pickle.dumps(result)
    text, values = repr(result), use(result)
    assert len(text) < 2000
    assert " at 0x" not in text
    assert np.isfinite(values[-1]).all()

    result.save(tmp_path / "first")
    reloaded = sincfit.load(tmp_path / "first")
    reloaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    for copy in (result, reloaded, pickle.loads(unused), pickle.loads(pickle.dumps(result))):
        assert (type(copy), repr(copy)) == (type(result), text)
        assert_equal(use(copy), values)


def assert_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"^[^\n]*{path.name}: [^\n]+; [^\n]+$"):
        sincfit.load(path)


@every_kind
def test_cut_off_and_changed_files_are_refused(tmp_path, kind):
    data, rng = FIXTURES[kind].read_bytes(), np.random.default_rng(0)
    header_end = 8 + int.from_bytes(data[:8], "little")
    for place in [*range(8), *rng.integers(header_end, size=60), *rng.integers(len(data), size=30)]:
        assert_refused(tmp_path / "model", data[:place])
        if data[place] != ord(" "):  # The header's padding means nothing.
            changed = bytearray(data)
            changed[place] ^= 1 << rng.integers(8)
            assert_refused(tmp_path / "model", changed)


@every_kind
def test_missing_and_misshapen_arrays_are_refused(tmp_path, kind):
    with safetensors.safe_open(FIXTURES[kind], "numpy") as file:
        metadata, arrays = file.metadata(), file.get_tensors()
    for name, array in list(arrays.items())[:12]:
        rest = {other: arrays[other] for other in arrays if other != name}
        for changed in ({}, {name: array[None]}, {name + "s": array}, {name: array.view("i1")}):
            assert_refused(tmp_path / "model", safetensors.numpy.save(rest | changed, metadata))


@pytest.mark.filterwarnings("ignore:the network explains little")
def test_a_damaged_checkpoint_is_refused_and_left_alone(tmp_path):
    from sincfit import nn

    t, path = np.linspace(0, 1, 20), tmp_path / "run"
    options = {"steps": 2, "width": 4, "checkpoint": path}
    nn.fit(t, t**2, **options)
    data = path.read_bytes()
    for content in (data[:-1], data[:-1] + bytes([data[-1] ^ 1])):
        path.write_bytes(content)
        with pytest.raises(InputError, match="run: not a readable checkpoint; delete it"):
            nn.fit(t, t**2, **options)
        assert path.read_bytes() == content


def test_what_is_not_a_readable_model(tmp_path):
    with pytest.raises(InputError, match=r"cannot read it \(Is a directory\)"):
        sincfit.load(tmp_path)
    for header in (None, 1, [], {}, {"version": "1"}, {"version": 1}):
        content = safetensors.numpy.save({}, {"sincfit": json.dumps(header)})
        assert_refused(tmp_path / "model", content)
    write_model(tmp_path / "model", ModelFile("weather", {}, {}))
    with pytest.raises(InputError, match="needs a newer sincfit"):
        sincfit.load(tmp_path / "model")


TEXT = st.text('a0 "\\\n\0é😀', max_size=4)
SETTINGS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
ARRAYS = nps.arrays(
    st.sampled_from(["?", "u1", "<i8", ">i4", "<f2", "<f4", "<f8", ">f8"]),
    nps.array_shapes(min_side=0, max_side=3),
)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(value=SETTINGS, array=ARRAYS, name=TEXT)
def test_any_settings_and_arrays_read_back(tmp_path_factory, value, array, name):
    path = tmp_path_factory.getbasetemp() / "any.safetensors"
    arrays = {name: array, f"{name}.T": array.T, f"{name}.reversed": array[::-1]}
    write_model(path, ModelFile("kind", {"value": value}, arrays))
    model = read_model(path)
    assert repr(model.settings) == repr({"value": value})
    assert_equal(dict(model.arrays), arrays)
