"""The renderer against closed forms, and the compiled kernels against plain torch."""

import copy
import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.testing import assert_close

from sincfit.nerf import Camera, table
from sincfit.nerf.lattice import Lattice
from sincfit.nerf.medium import Medium
from sincfit.nerf.rendering import render
from sincfit.nerf.space import Arcs, Space

SPACE = Space(np.array([5.0, -2, 1]), 2.0, 4.0)
CAMERA = Camera.looking_at([9, -2, 1], SPACE.centre, [0, 0, 1], width=15, height=9, focal=20)
COLOUR = torch.tensor([0.9, 0.5, 0.2])


class Ball(Medium):
    """Of radius 1 about the centre, with one density in the world's units, under a bell."""

    rays_at_once = 512

    def __init__(self, density, is_solid=False):
        super().__init__(Lattice.whole(160, torch.device("cpu")), None)
        self.density, self.is_solid = density, is_solid

    def sense(self, places):
        points = self.lattice.points(places)
        last = (1 - points.square().sum(1)).clamp(min=1e-9)
        squares = SPACE.scale**2 * (1 - last) / last
        shape = -1e9 * (squares > 1) if self.is_solid else -4 * squares
        # Along a ray through the centre, a unit of angle is this long.
        return shape + torch.log(self.density * SPACE.scale / last), COLOUR.expand(len(places), 3)

    def shade(self, samples, features, weights, opacity, along):
        return samples.blend(features, weights)


def test_a_gaussian_cloud_has_the_opacity_of_its_line_integral():
    seen, rays = render(Ball(1.5), SPACE, CAMERA), CAMERA.local_directions()
    misses = 16 * (1 - rays[..., 2] ** 2)  # squared distances from the centre
    # A ray that passes the centre turns through a greater angle than one through it.
    thickness = 1.5 * math.sqrt(math.pi / 4) * np.exp(-4 * misses) * np.sqrt(1 + misses / 4)
    assert_allclose(seen.opacity, 1 - np.exp(-thickness), atol=1e-3)
    assert_allclose(seen.colour, 1 + seen.opacity[..., None] * (COLOUR.numpy() - 1), atol=1e-5)
    assert_allclose(seen.rgba[4, 7, :3], COLOUR, atol=1e-5)
    assert np.array_equal(np.isfinite(seen.depth), thickness > math.log(2))


def test_depth_is_along_the_axis_and_opaque_rays_stop():
    ball, cosines = Ball(1e4, is_solid=True), -CAMERA.local_directions()[..., 2]
    with np.errstate(invalid="ignore"):
        lengths = 4 * cosines - np.sqrt(1 - 16 * (1 - cosines**2))
    assert_allclose(render(ball, SPACE, CAMERA).depth, lengths * cosines, atol=0.04)
    light = ball(Arcs.of(torch.tensor([[2.0, 0, 0]]), torch.tensor([[-1.0, 0, 0]])))
    assert len(light.weights) == 1


def test_a_sky_fills_what_is_not_opaque():
    ball, clear = Ball(1.5), render(Ball(1.5), SPACE, CAMERA)
    ball.sky = lambda along: along / 4
    sky = 0.5 + CAMERA.local_directions() @ CAMERA.rotation.T / 4
    seen = render(ball, SPACE, CAMERA)
    assert_allclose(
        seen.colour, clear.colour + (1 - clear.opacity[..., None]) * (sky - 1), atol=1e-5
    )
    assert (seen.opacity == 1).all()


def test_splines_reproduce_a_plane():
    lattice = Lattice.whole(10, torch.device("cpu"))
    slopes = torch.linspace(-1, 1, 48).view(3, 16)
    places = 3 + 4 * torch.rand(50, 3, generator=torch.Generator().manual_seed(0))
    rows = (lattice.corners >= 0).nonzero().float() @ slopes
    assert_close(table.interpolate(rows, lattice.corners, places), places @ slopes)


def test_a_finer_lattice_holds_the_same_field(radiance):
    medium, camera = copy.deepcopy(radiance.medium), radiance.cameras[0]
    medium.move_to(medium.lattice.narrowed(medium.lattice.occupied, medium.lattice.cell / 2))
    change = render(medium, radiance.space, camera).colour - radiance.render(camera).colour
    assert np.abs(change).mean() < 0.003


@pytest.mark.parametrize("view", [0, 7])
def test_the_kernels_and_plain_torch_take_the_same_step(radiance, monkeypatch, view):
    camera, results = radiance.cameras[view], []
    along = torch.tensor(camera.local_directions().reshape(-1, 3) @ camera.rotation.T).float()
    arcs = Arcs.of(radiance.space.origins([camera], "cpu").expand_as(along), along)
    for is_compiled in True, False:
        monkeypatch.setattr(table, "is_compiled", lambda values, answer=is_compiled: answer)
        medium = copy.deepcopy(radiance.medium).requires_grad_()
        light, powers = medium(arcs), torch.full((len(medium.table), 3), 3.0)
        light.colour.square().sum().backward()
        gradient = medium.table.grad.clone()
        table.descend(medium.table, powers, (0.1, 0.02))
        assert not medium.table.grad.any()
        results.append([light.colour, gradient, medium.table])
    # A sample on the threshold of faintness may fall either way.
    assert_close(*results, atol=5e-3, rtol=1e-3)
