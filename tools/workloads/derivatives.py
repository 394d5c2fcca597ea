"""Four kernels, each with the backward kernel that one would write for it by hand. All are float32."""

import math
from typing import Any

import numpy as np
from kukri import cuda, float32

jit = cuda.jit(literals="weak")
STEP = 0.01


@jit
def chain(out: Any, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = math.tanh(x[i] * y[i]) * math.exp(-0.5 * x[i] * x[i]) + math.sqrt(1 + y[i] * y[i])


@jit
def chain_by_hand(out: Any, x: Any, y: Any, d_out: Any, d_x: Any, d_y: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        a, b, g = x[i], y[i], d_out[i]
        bent, bell = math.tanh(a * b), math.exp(-0.5 * a * a)
        inner = g * bell * (1 - bent * bent)
        d_x[i] += inner * b - g * bent * bell * a
        d_y[i] += inner * a + g * b / math.sqrt(1 + b * b)


@jit
def pairs(forces: Any, places: Any, neighbours: Any) -> None:
    i = cuda.grid(1)
    if i < len(places):
        force = np.zeros(3, float32)
        for k in range(len(neighbours)):
            offset = places[i] - places[neighbours[k, i]]
            inverse = 1 / (offset @ offset + 0.5)
            force += offset * (inverse**4 * (inverse**3 - 0.5))
        forces[i] = force


@jit
def pairs_by_hand(forces: Any, places: Any, neighbours: Any, d_forces: Any, d_places: Any) -> None:
    i = cuda.grid(1)
    if i < len(places):
        own, g, total = np.array(places[i]), np.array(d_forces[i]), np.zeros(3, float32)
        for k in range(len(neighbours)):
            j = neighbours[k, i]
            offset = own - places[j]
            inverse = 1 / (offset @ offset + 0.5)
            cube = inverse**3
            slope = -2 * cube * inverse * inverse * (7 * cube - 2)
            change = g * (cube * inverse * (cube - 0.5)) + offset * (slope * (g @ offset))
            total += change
            for axis in range(3):
                cuda.atomic.add(d_places, (j, axis), -change[axis])
        for axis in range(3):
            cuda.atomic.add(d_places, (i, axis), total[axis])


@cuda.jit(device=True, literals="weak")
def sample_at(angle: Any, across: Any, along: Any, size: Any) -> Any:
    half = float32(size - 1) / 2
    u, v = float32(across) - half, float32(along) - half
    x, y = half + u * math.cos(angle) - v * math.sin(angle), half + u * math.sin(angle) + v * math.cos(angle)
    return 0 <= x < size - 1 and 0 <= y < size - 1, int(x), int(y), x - math.floor(x), y - math.floor(y)


@jit
def project(rays: Any, image: Any, angles: Any) -> None:
    across, view = cuda.grid(2)
    if view < rays.shape[0] and across < rays.shape[1]:
        total = float32(0)
        for along in range(len(image)):
            is_inside, i, j, p, q = sample_at(angles[view], across, along, len(image))
            if is_inside:
                total += (1 - q) * ((1 - p) * image[j, i] + p * image[j, i + 1])
                total += q * ((1 - p) * image[j + 1, i] + p * image[j + 1, i + 1])
        rays[view, across] = total


@jit
def project_by_hand(rays: Any, image: Any, angles: Any, d_rays: Any, d_image: Any) -> None:
    across, view = cuda.grid(2)
    if view < rays.shape[0] and across < rays.shape[1]:
        g = d_rays[view, across]
        for along in range(len(image)):
            is_inside, i, j, p, q = sample_at(angles[view], across, along, len(image))
            if is_inside:
                cuda.atomic.add(d_image, (j, i), g * (1 - q) * (1 - p))
                cuda.atomic.add(d_image, (j, i + 1), g * (1 - q) * p)
                cuda.atomic.add(d_image, (j + 1, i), g * q * (1 - p))
                cuda.atomic.add(d_image, (j + 1, i + 1), g * q * p)


@jit
def swing(out: Any, start: Any, drag: Any, steps: int) -> None:
    i = cuda.grid(1)
    if i < out.size:
        angle, speed = start[i], float32(0)
        for _ in range(steps):
            speed -= STEP * (math.sin(angle) + drag[i] * speed)
            angle += STEP * speed
        out[i] = angle


@jit
def swing_by_hand(out: Any, start: Any, drag: Any, steps: int, d_out: Any, d_start: Any, d_drag: Any) -> None:
    """It keeps every step, and so can take at most 256."""
    i = cuda.grid(1)
    if i < out.size:
        angles, speeds = cuda.local.array(256, float32), cuda.local.array(256, float32)
        angle, speed, own = start[i], float32(0), drag[i]
        for step in range(steps):
            angles[step], speeds[step] = angle, speed
            speed -= STEP * (math.sin(angle) + own * speed)
            angle += STEP * speed
        d_angle, d_speed, d_own = d_out[i], float32(0), float32(0)
        for step in range(steps - 1, -1, -1):
            d_speed += STEP * d_angle
            d_angle -= STEP * math.cos(angles[step]) * d_speed
            d_own -= STEP * speeds[step] * d_speed
            d_speed -= STEP * own * d_speed
        d_start[i] += d_angle
        d_drag[i] += d_own


def cases(scale: float = 1) -> dict[str, tuple[Any, ...]]:
    """Each has its kernel, the backward one, the inputs' names, the launch's threads and block, and the arguments."""
    random = np.random.default_rng(0)

    def normal(*shape: int) -> Any:
        return random.standard_normal(shape, np.float32)

    many, bodies, size, swings = (int(each * scale) for each in (2**25, 2**20, 512 / scale**0.5, 2**20))
    near = ((np.arange(bodies) + random.integers(1, 200, (32, bodies))) % bodies).astype(np.int32)
    angles = np.linspace(0.1, 3.2, 360, dtype=np.float32)
    return {
        "chain": (chain, chain_by_hand, ("x", "y"), (many,), (256,), (normal(many), normal(many), normal(many))),
        "pairs": (pairs, pairs_by_hand, ("places",), (bodies,), (128,), (normal(bodies, 3), normal(bodies, 3), near)),
        "project": (
            project,
            project_by_hand,
            ("image",),
            (size, 360),
            (32, 4),
            (normal(360, size), normal(size, size), angles),
        ),
        "swing": (
            swing,
            swing_by_hand,
            ("start", "drag"),
            (swings,),
            (128,),
            (normal(swings), normal(swings), abs(normal(swings)), 256),
        ),
    }
