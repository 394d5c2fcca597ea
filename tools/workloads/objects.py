"""An n-body step, with small arrays and with a class, and the same in scalars. So too examples/ray_tracer.py."""

import math
from dataclasses import dataclass

import numpy as np
from kukri import cuda, float32, float64

SOFTENING = float32(0.01)
BOUNCES = 12


@cuda.jit
def nbody_scalars(out, places, masses):
    i = cuda.grid(1)
    if i >= len(places):
        return
    x, y, z = places[i, 0], places[i, 1], places[i, 2]
    ax = ay = az = float32(0)
    for j in range(len(places)):
        dx, dy, dz = places[j, 0] - x, places[j, 1] - y, places[j, 2] - z
        square = dx * dx + dy * dy + dz * dz + SOFTENING
        pull = masses[j] / (square * math.sqrt(square))
        ax += dx * pull
        ay += dy * pull
        az += dz * pull
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@cuda.jit
def nbody_arrays(out, places, masses):
    i = cuda.grid(1)
    if i >= len(places):
        return
    total = np.zeros(3, np.float32)
    for j in range(len(places)):
        gap = places[j] - places[i]
        square = gap @ gap + SOFTENING
        total += gap * (masses[j] / (square * math.sqrt(square)))
    out[i] = total


@dataclass(frozen=True)
class Vec:
    x: float32
    y: float32
    z: float32

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor):
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z


@cuda.jit
def nbody_classes(out, places, masses):
    i = cuda.grid(1)
    if i >= len(places):
        return
    total = Vec(float32(0), float32(0), float32(0))
    for j in range(len(places)):
        gap = places[j] - places[i]
        square = gap.dot(gap) + SOFTENING
        total += gap * (masses[j] / (square * math.sqrt(square)))
    out[i] = total


MATTE, CHEQUERED, METAL, GLASS = range(4)


def unit(x, y, z):
    length = math.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


def rolled(state):
    state = (state * 1103515245 + 12345) % 2**31
    return state, state / 2**31


def direction(state):
    while True:
        state, x = rolled(state)
        state, y = rolled(state)
        state, z = rolled(state)
        x, y, z = 2 * x - 1, 2 * y - 1, 2 * z - 1
        if x * x + y * y + z * z < 1:
            return state, unit(x, y, z)


def distance_to(spheres, k, ox, oy, oz, wx, wy, wz):
    gx, gy, gz = spheres[k, 0] - ox, spheres[k, 1] - oy, spheres[k, 2] - oz
    middle = gx * wx + gy * wy + gz * wz
    square = middle * middle - (gx * gx + gy * gy + gz * gz) + spheres[k, 3] ** 2
    if square > 0:
        for each in (middle - math.sqrt(square), middle + math.sqrt(square)):
            if each > 1e-6:
                return each
    return math.inf


def mirrored(wx, wy, wz, nx, ny, nz):
    twice = 2 * (wx * nx + wy * ny + wz * nz)
    return wx - twice * nx, wy - twice * ny, wz - twice * nz


def through_glass(index, wx, wy, wz, nx, ny, nz, chance):
    ratio = 1 / index
    if wx * nx + wy * ny + wz * nz >= 0:
        nx, ny, nz, ratio = -nx, -ny, -nz, index
    cosine = -(wx * nx + wy * ny + wz * nz)
    rest = 1 - ratio**2 * (1 - cosine**2)
    if rest < 0 or abs(chance) < 0.04 + 0.96 * (1 - cosine) ** 5:
        return mirrored(wx, wy, wz, nx, ny, nz)
    bend = ratio * cosine - math.sqrt(rest)
    return ratio * wx + bend * nx, ratio * wy + bend * ny, ratio * wz + bend * nz


def light_along(ox, oy, oz, wx, wy, wz, spheres, materials, state):
    """A sphere's row is its centre, its radius and its material's row, which is a kind, a colour and one number."""
    r = g = b = 1.0
    for _ in range(BOUNCES):
        distance, nearest = math.inf, 0
        for k in range(len(spheres)):
            if (own := distance_to(spheres, k, ox, oy, oz, wx, wy, wz)) < distance:
                distance, nearest = own, k
        if distance == math.inf:
            up = math.sqrt(abs(wy))
            return r * (1 - 0.55 * up), g * (1 - 0.35 * up), b, state
        ox, oy, oz = ox + distance * wx, oy + distance * wy, oz + distance * wz
        sphere = spheres[nearest]
        nx, ny, nz = (ox - sphere[0]) / sphere[3], (oy - sphere[1]) / sphere[3], (oz - sphere[2]) / sphere[3]
        state, (cx, cy, cz) = direction(state)
        kind, red, green, blue, number = materials[int(sphere[4])]
        if kind == GLASS:
            wx, wy, wz = through_glass(number, wx, wy, wz, nx, ny, nz, cy)
        elif kind == METAL:
            wx, wy, wz = mirrored(wx, wy, wz, nx, ny, nz)
            wx, wy, wz = wx + number * cx, wy + number * cy, wz + number * cz
        else:
            wx, wy, wz = nx + 0.999 * cx, ny + 0.999 * cy, nz + 0.999 * cz
            if kind == CHEQUERED:
                shade = 1 - 0.7 * ((np.floor(ox) + np.floor(oz)) % 2)
                red, green, blue = red * shade, green * shade, blue * shade
        wx, wy, wz = unit(wx, wy, wz)
        r, g, b = r * red, g * green, b * blue
    return 0.0, 0.0, 0.0, state


@cuda.jit
def render_scalars(picture, camera, spheres, materials, samples):
    column, row = cuda.grid(2)
    height, width, _ = picture.shape
    if row >= height or column >= width:
        return
    seed = row * width + column
    state = seed * seed * 7919 % 2**31 + seed
    ex, ey, ez, tx, ty, tz, zoom = camera
    red = green = blue = float64(0)
    for _ in range(samples):
        state, first = rolled(state)
        state, second = rolled(state)
        x, y = (column + first - width / 2) / height, (height / 2 - row - second) / height
        ax, ay, az = unit(tx - ex, ty - ey, tz - ez)
        rx, ry, rz = unit(-az, 0.0, ax)
        ux, uy, uz = ry * az - rz * ay, rz * ax - rx * az, rx * ay - ry * ax
        wx, wy, wz = unit(zoom * ax + x * rx + y * ux, zoom * ay + x * ry + y * uy, zoom * az + x * rz + y * uz)
        r, g, b, state = light_along(ex, ey, ez, wx, wy, wz, spheres, materials, state)
        red, green, blue = red + r, green + g, blue + b
    picture[row, column, 0] = 255.9 * math.sqrt(red / samples)
    picture[row, column, 1] = 255.9 * math.sqrt(green / samples)
    picture[row, column, 2] = 255.9 * math.sqrt(blue / samples)
