"""A ray tracer whose materials are a tuple of callable objects. All but the kernel also runs as plain Python.

Usage: python ray_tracer.py PICTURE.png [--width N] [--samples N]. It needs Pillow.
"""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from kukri import cuda, float64
from PIL import Image

Vector = Any  # Three floats in a NumPy array. In a kernel they are three registers.
BOUNCES = 12


def unit(v: Vector) -> Vector:
    return v / np.linalg.norm(v)


def mirrored(way: Vector, normal: Vector) -> Vector:
    return way - 2 * (way @ normal) * normal


class Dice:
    """Random numbers of one pixel's own."""

    def __init__(self, seed: int) -> None:
        self.state = seed * seed * 7919 % 2**31 + seed

    def roll(self) -> float:
        self.state = (self.state * 1103515245 + 12345) % 2**31
        return self.state / 2**31

    def direction(self) -> Vector:
        while True:
            point = 2 * np.array((self.roll(), self.roll(), self.roll())) - 1
            if point @ point < 1:
                return unit(point)


class Hit(NamedTuple):
    point: Vector
    way: Vector
    normal: Vector


# A material is given a hit and a random direction. It gives the ray's next way, and how much of each colour goes on.
@dataclass(frozen=True)
class Matte:
    colour: Vector

    def colour_at(self, point: Vector) -> Vector:
        return self.colour

    def __call__(self, hit: Hit, chance: Vector) -> tuple[Vector, Vector]:
        return hit.normal + 0.999 * chance, self.colour_at(hit.point)


@dataclass(frozen=True)
class Chequered(Matte):
    def colour_at(self, point: Vector) -> Vector:
        is_dark = np.floor(point[::2]).sum() % 2
        return super().colour_at(point) * (1 - 0.7 * is_dark)


@dataclass(frozen=True)
class Metal:
    colour: Vector
    roughness: float = 0.0

    def __call__(self, hit: Hit, chance: Vector) -> tuple[Vector, Vector]:
        return mirrored(hit.way, hit.normal) + self.roughness * chance, self.colour


@dataclass(frozen=True)
class Glass:
    index: float

    def __call__(self, hit: Hit, chance: Vector) -> tuple[Vector, Vector]:
        enters = hit.way @ hit.normal < 0
        normal, ratio = (hit.normal, 1 / self.index) if enters else (-hit.normal, self.index)
        cosine = -(hit.way @ normal)
        rest = 1 - ratio**2 * (1 - cosine**2)
        if rest < 0 or abs(chance[1]) < 0.04 + 0.96 * (1 - cosine) ** 5:
            return mirrored(hit.way, normal), np.ones(3)
        return ratio * hit.way + (ratio * cosine - math.sqrt(rest)) * normal, np.ones(3)


@dataclass(frozen=True)
class Sphere:
    centre: float64[3]  # type: ignore[valid-type]
    radius: float
    material: int

    def distance(self, origin: Vector, way: Vector) -> float:
        """How far a ray goes before it meets the surface."""
        gap = self.centre - origin
        middle = gap @ way
        square = middle * middle - gap @ gap + self.radius**2
        if square > 0:
            for each in (middle - math.sqrt(square), middle + math.sqrt(square)):
                if each > 1e-6:
                    return each
        return math.inf


@dataclass(frozen=True)
class Camera:
    eye: Vector
    target: Vector
    zoom: float

    def way_through(self, x: float, y: float) -> Vector:
        ahead = unit(self.target - self.eye)
        right = unit(np.cross(ahead, (0, 1, 0)))
        return unit(self.zoom * ahead + x * right + y * np.cross(right, ahead))


class Scene(NamedTuple):
    camera: Camera
    spheres: Any
    materials: tuple[Any, ...]


def light_along(way: Vector, scene: Scene, dice: Dice) -> Vector:
    origin, share = scene.camera.eye.copy(), np.ones(3)
    for _ in range(BOUNCES):
        distance, nearest = math.inf, 0
        for i, each in enumerate(scene.spheres):
            if (own := each.distance(origin, way)) < distance:
                distance, nearest = own, i
        if distance == math.inf:
            return share * (1 - np.array((0.55, 0.35, 0.0)) * math.sqrt(abs(way[1])))
        sphere, origin = scene.spheres[nearest], origin + distance * way
        hit = Hit(origin, way, (origin - sphere.centre) / sphere.radius)
        way, colour = scene.materials[sphere.material](hit, dice.direction())
        way, share = unit(way), share * colour
    return np.zeros(3)


def pixel(row: int, column: int, height: int, width: int, scene: Scene, samples: int) -> Vector:
    dice, light = Dice(row * width + column), np.zeros(3)
    for _ in range(samples):
        x, y = column + dice.roll() - width / 2, height / 2 - row - dice.roll()
        light += light_along(scene.camera.way_through(x / height, y / height), scene, dice)
    return 255.9 * np.sqrt(light / samples)


@cuda.jit
def render(picture: Any, scene: Scene, samples: int) -> None:
    column, row = cuda.grid(2)
    height, width, _ = picture.shape
    if row < height and column < width:
        picture[row, column] = pixel(row, column, height, width, scene, samples)


CAMERA = Camera(np.array((0.5, 2.0, 9.0)), np.array((0.0, 0.7, 0.0)), 2.2)
MATERIALS = (
    Chequered(np.array((0.75, 0.75, 0.7))),
    Matte(np.array((0.75, 0.12, 0.08))),
    Glass(1.5),
    Metal(np.array((0.9, 0.9, 0.9))),
    Metal(np.array((0.9, 0.65, 0.2)), roughness=0.25),
    Matte(np.array((0.08, 0.25, 0.7))),
)
SPHERES = [
    Sphere(np.array((0.0, -1000.0, 0.0)), 1000.0, 0),
    *(Sphere(np.array((2.2 * i - 2.2, 1.0, -0.4 * i)), 1.0, 1 + i) for i in range(3)),
    *(Sphere(np.array((1.25 * i - 2.3, 0.3, 2.4 - 0.5 * (i % 2))), 0.3, (4, 5, 2)[i % 3]) for i in range(5)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--samples", type=int, default=64, help="rays for each pixel")
    flags = parser.parse_args()
    picture = np.zeros((flags.width // 2, flags.width, 3), np.uint8)
    scene = Scene(CAMERA, cuda.to_device(SPHERES), MATERIALS)
    render[(flags.width // 16 + 1, flags.width // 16 + 1), (16, 8)](picture, scene, flags.samples)
    Image.fromarray(picture).save(flags.picture)


if __name__ == "__main__":
    main()
