"""Draw the README's gallery. It needs the torch extra, and takes a minute or two.

python gallery.py OUT.jpg
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
from make_inputs import cat, knot, scratches, survey
from make_scene import make_scene
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LightSource, Normalize
from matplotlib.figure import Figure
from scipy.integrate import solve_ivp

import sincfit
from sincfit import nerf
from sincfit.support.plots import ACCENT, CURVE, DATA

TEXT = 13  # points


def record(flow, start, duration, samples, noise):
    """Random times, and the states there with noise of this share of their deviation."""
    rng = np.random.default_rng(0)
    t = np.sort(rng.uniform(0, duration, samples))
    states = solve_ivp(lambda _, u: flow(*u), (0, duration), start, "DOP853", t, rtol=1e-9).y.T
    return t, states + noise * states.std(axis=0) * rng.normal(size=states.shape)


def pendulum(angle, rate):
    return rate, -9.81 * np.sin(angle) - 0.25 * rate


def lorenz(x, y, z):
    return 10 * (y - x), 28 * x - y - x * z, x * y - 8 / 3 * z


def rossler(x, y, z):
    return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)


def curve(panel):
    times, states = record(pendulum, (3, 0), 10, 200, 0.2)
    f = sincfit.fit(times, states[:, 0])
    t = np.linspace(*f.domain, 800)
    axes = panel.subplots(2)
    for nu, (axis, colour) in enumerate(zip(axes, (CURVE, ACCENT), strict=True)):
        values, reach = f(t, nu), 1.96 * f.std(t, nu)
        axis.fill_between(t, values - reach, values + reach, color=colour, alpha=0.25, lw=0)
        axis.plot(t, values, color=colour)
        label = ("a pendulum's angle", "its rate, with a 95% band")[nu]
        axis.text(0.95, 0.93, label, color=colour, size=TEXT, ha="right", transform=axis.transAxes)
    axes[0].plot(times, states[:, 0], ".", color=DATA, ms=5, alpha=0.6, zorder=1)


def equations(panel):
    t, states = record(lorenz, (-8, 7, 27), 20, 2000, 0.1)
    model = sincfit.discover(t, states, names=["x", "y", "z"])
    above, below = panel.subplots(2, height_ratios=(2.6, 1))
    above.plot(*states.T[::2], ".", color=DATA, ms=2.5, alpha=0.45)
    orbit = model.simulate(model.states[0], np.linspace(0, 20, 8000))
    above.plot(*orbit.T[::2], color=CURVE, lw=0.7)
    for row, (name, terms) in enumerate(model.coefficients.items()):
        side = " ".join(rf"{value:+.2f}\,{term}" for term, value in terms.items())
        formula = rf"$\dot {name} = {side.replace('*', '').lstrip('+')}$"
        below.text(0.12, 0.72 - 0.36 * row, formula, size=TEXT + 2)


def attractor(panel):
    t, states = record(rossler, (0, -6, 0), 400, 8000, 0.1)
    points = sincfit.embed(t, states[:, 0]).points
    above, below = panel.subplots(2, height_ratios=(1, 5))
    above.plot(t[t < 50], states[t < 50, 0], ".", color=DATA, ms=2, alpha=0.6)
    path = points[:, :2]
    steps = np.stack([path[:-1], path[1:]], axis=1)
    speeds = np.linalg.norm(np.diff(points, axis=0), axis=1)
    shades = colormaps["plasma"](0.85 * Normalize()(speeds))
    below.add_collection(LineCollection(steps, colors=shades, lw=0.7))
    below.autoscale()


def terrain(panel):
    places, heights = survey(3000)
    (east, north), ground = sincfit.fit(places, heights).grid(400)
    axis, scale = panel.subplots(), Normalize(heights.min(), heights.max())
    shown = places[:, 0] < 400
    axis.scatter(*places[shown].T, 9, heights[shown], norm=scale, lw=0)
    ground = np.where(east[:, None] > 410, ground, np.nan).T
    axis.contourf(east, north, ground, 60, norm=scale)
    axis.contour(east, north, ground, 14, colors="white", linewidths=0.6, alpha=0.7)
    axis.set(xlim=(0, 1000), ylim=(0, 1000), aspect="equal")


def repair(panel):
    photo = cat(300)
    known = (np.random.default_rng(0).random((300, 300)) < 0.25) & ~scratches(300)
    damaged = np.where(known[..., None], photo, 255)
    picture = sincfit.fit_image(damaged, known=known).render().clip(0, 255)
    picture[:, :120] = damaged[:, :120]
    panel.subplots().imshow(picture / 255)


def mesh(panel):
    points = knot(12_000)
    shape = sincfit.reconstruct(points).mesh()
    axis, seam = panel.subplots(), -0.6
    axis.plot(*points[points[:, 0] < seam, :2].T, ".", color=DATA, ms=1.6, mew=0, alpha=0.8)
    light = LightSource(315, 55).shade_normals(shape.face_normals)
    order = np.argsort(shape.triangles_center[:, 2])
    order = order[shape.triangles_center[order, 0] > seam]
    shades = colormaps["Blues_r"](0.9 * light[order] ** 4)
    axis.add_collection(PolyCollection(shape.triangles[order, :, :2], color=shades, lw=0.3))
    axis.set(aspect="equal")
    axis.margins(0)


def radiance(panel):
    with TemporaryDirectory() as folder:
        field = nerf.train(make_scene(folder, size=160, views=40), steps=1200)
    seen = field.render(field.orbit(8)[1].resized(400, 400))
    panel.subplots().imshow(seen.colour[20:, 5:-15])


ROWS = (
    (
        (curve, 5, "Curves and derivatives", "from noisy, uneven samples"),
        (equations, 3.7, "Equations", "from three states with 10% noise"),
        (attractor, 3.3, "Attractors", "from one noisy channel"),
    ),
    (
        (terrain, 3, "Maps", "from scattered heights"),
        (repair, 3, "Images", "from a quarter of the pixels"),
        (mesh, 3, "Meshes", "from points without normals"),
        (radiance, 3, "Radiance fields", "a new view, from 40 others"),
    ),
)


def gallery(path):
    figure = Figure((12, 7.2), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.1, h_pad=0.06)
    for strip, row in zip(figure.subfigures(len(ROWS)), ROWS, strict=True):
        panels = strip.subfigures(1, len(row), width_ratios=[width for _, width, *_ in row])
        for panel, (draw, _, title, source) in zip(panels, row, strict=True):
            draw(panel)
            panel.suptitle(f"{title}\n", size=TEXT + 2, weight="bold")
            panel.text(0.5, 0.875, source, size=TEXT - 1, color=DATA, ha="center")
            for axis in panel.axes:
                axis.set_axis_off()
    figure.savefig(path, dpi=120, pil_kwargs={"quality": 78, "subsampling": 0, "optimize": True})


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    gallery(sys.argv[1])
