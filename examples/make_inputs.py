"""Write the made-up inputs that the manual's examples read.

python make_inputs.py FOLDER
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import skimage
import trimesh
from make_scene import make_scene
from PIL import Image, ImageDraw


def make_inputs(folder):
    folder = Path(folder)
    for name in "runs", "photos", "masks":
        (folder / name).mkdir(parents=True, exist_ok=True)
    make_table = Path(__file__).with_name("make_table.py")
    subprocess.run([sys.executable, make_table, folder / "swing.csv"], check=True)
    write_table(folder / "survey.csv", "east,north,height", *survey(1500))
    trimesh.PointCloud(knot(3000)).export(folder / "scan.ply")
    make_scene(folder / "spheres")
    write_scratched(folder / "photo.png", folder / "scratches.png", 2)
    for seed, name in enumerate("ab"):
        write_table(folder / f"runs/{name}.csv", "t,x,y", *spring(seed))
        write_scratched(folder / f"photos/{name}.png", folder / f"masks/{name}.png", seed)


def write_scratched(photo, mask, seed):
    marks = scratches(96, seed)
    Image.fromarray(np.where(marks[..., None], 255, cat(96))).save(photo)
    Image.fromarray(marks).save(mask)


def write_table(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.4f", ",", header=header, comments="")


def spring(seed):
    """Times and states of x' = −0.1x − 2y, y' = 2x − 0.1y, from a random start."""
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 10, 200)
    z = np.exp((-0.1 + 2j) * t + 2j * np.pi * rng.random())
    return t, np.column_stack([z.real, z.imag]) + rng.normal(0, 0.02, (len(t), 2))


def survey(count):
    """Places in a square kilometre of hills, and their heights with 4 m of noise."""
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 1000, (count, 2))
    hills = [(250, 700, 170, 90), (720, 320, 200, 110), (780, 800, 120, 60), (300, 230, 130, -45)]
    heights = 200 + 8 * np.sin(places @ [0.011, 0.007]) + rng.normal(0, 4, count)
    for *top, radius, rise in hills:
        heights += rise * np.exp(-np.sum((places - top) ** 2, axis=1) / radius**2)
    return places, heights


def knot(count):
    """Noisy points, without normals, on a tube round a trefoil knot."""
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 2 * np.pi, count)

    def core(a):
        x, y = np.sin(a) + 2 * np.sin(2 * a), np.cos(a) - 2 * np.cos(2 * a)
        return np.column_stack([x, y, -np.sin(3 * a)])

    along = trimesh.unitize(core(a + 1e-6) - core(a))
    outward = trimesh.unitize(np.cross(along, rng.normal(size=(count, 3))))
    return core(a) + 0.45 * outward + rng.normal(0, 0.02, (count, 3))


def cat(side):
    """Chelsea, who comes with scikit-image: CC0, by Stéfan van der Walt."""
    return np.asarray(Image.fromarray(skimage.data.chelsea()[:, 95:395]).resize((side, side)))


def scratches(side, seed=0):
    """True along a few thin lines."""
    marks = Image.new("1", (side, side))
    for ends in np.random.default_rng(seed).uniform(0, side, (8, 4)):
        ImageDraw.Draw(marks).line(ends.tolist(), fill=1, width=1 + side // 90)
    return np.asarray(marks)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    make_inputs(sys.argv[1])
