"""examples/ray_tracer.py draws what its functions give as plain Python."""

import runpy

import numpy as np
from PIL import Image
from support import ROOT

EXAMPLE = ROOT / "examples" / "ray_tracer.py"


def test_the_picture_is_pythons(python, target, tmp_path):
    python(EXAMPLE, "out.png", "--width", 32, "--samples", 2)
    picture = np.asarray(Image.open(tmp_path / "out.png"))
    example = runpy.run_path(str(EXAMPLE))
    scene = example["Scene"](example["CAMERA"], example["SPHERES"], example["MATERIALS"])
    expected = [[example["pixel"](row, column, 16, 32, scene, 2) for column in range(32)] for row in range(16)]
    np.testing.assert_allclose(picture, expected, atol=1)
