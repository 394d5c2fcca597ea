"""Times kernels written with classes and small arrays against the same written out in scalars.

Usage: python object_kernels.py [--scale N]. It fails if their results differ.
"""

import argparse
import dataclasses
import importlib
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import kukri
import numpy as np
from kukri import cuda

ROOT = Path(__file__).resolve().parent.parent.parent
sys.path += str(ROOT / "tools" / "workloads"), str(ROOT / "examples")
objects, tracer = importlib.import_module("objects"), importlib.import_module("ray_tracer")
WARM_SECONDS = 1.5


def milliseconds(launcher: Any, arguments: tuple[Any, ...]) -> float:
    start, stop = cuda.event(), cuda.event()
    launcher(*arguments)  # Keeps the device busy, so that the host's share of a launch stays out of the sample.
    start.record()
    launcher(*arguments)
    stop.record()
    stop.synchronize()
    return float(cuda.event_elapsed_time(start, stop))


def compare(shape: tuple[Any, Any], tolerance: float, **ways: tuple[Any, ...]) -> None:
    """Each way is a kernel and its arguments, of which the first is the output. The first way is the baseline."""
    baseline: tuple[float, float, Any] | None = None
    for name, (kernel, *rest) in ways.items():
        launcher, arguments = kernel[shape], tuple(rest)
        first, started = milliseconds(launcher, arguments), time.perf_counter()
        launches = 0
        while launches < 5 or time.perf_counter() - started < WARM_SECONDS:
            milliseconds(launcher, arguments)
            launches += 1
        hot = statistics.median(milliseconds(launcher, arguments) for _ in range(9))
        output = arguments[0].copy_to_host()
        result = output.view("f4").reshape(-1, 3) if output.dtype.names else output.astype("f4")
        baseline = baseline or (first, hot, result)
        if np.abs(result - baseline[2]).mean() > tolerance:
            sys.exit(f"{name} gives another result")
        (local_bytes,) = kernel.get_local_mem_per_thread().values()
        print(f"{name:16}{hot:10.2f}{hot / baseline[1]:10.3f}{first / baseline[0]:10.3f}{local_bytes:13}", flush=True)


def nbody(count: int) -> None:
    random = np.random.default_rng(0)
    places, masses = random.random((count, 3), "f4"), cuda.to_device(random.random(count, "f4"))
    rows, vectors = cuda.to_device(places), cuda.to_device(places.view(kukri.dtype_of(objects.Vec))[:, 0])
    compare(
        (count // 128, 128),
        1e-2,
        nbody_scalars=(objects.nbody_scalars, cuda.device_array_like(rows), rows, masses),
        nbody_arrays=(objects.nbody_arrays, cuda.device_array_like(rows), rows, masses),
        nbody_classes=(objects.nbody_classes, cuda.device_array_like(vectors), vectors, masses),
    )


def material_row(material: Any) -> tuple[float, ...]:
    kind = getattr(objects, type(material).__name__.upper())
    number = getattr(material, "roughness", getattr(material, "index", 0.0))
    return kind, *getattr(material, "colour", np.ones(3)), number


def rays(height: int) -> None:
    pictures = [cuda.device_array((height, 2 * height, 3), np.uint8) for _ in range(2)]
    camera, samples = tracer.CAMERA, 16
    spheres = cuda.to_device([(*each.centre, each.radius, each.material) for each in tracer.SPHERES])
    tables = (*camera.eye, *camera.target, camera.zoom), spheres, cuda.to_device([*map(material_row, tracer.MATERIALS)])
    on_device = dataclasses.replace(camera, eye=cuda.to_device(camera.eye), target=cuda.to_device(camera.target))
    materials = [
        dataclasses.replace(each, colour=cuda.to_device(each.colour)) if hasattr(each, "colour") else each
        for each in tracer.MATERIALS
    ]
    scene = tracer.Scene(on_device, cuda.to_device(tracer.SPHERES), tuple(materials))
    compare(
        ((height // 8, height // 8), (16, 8)),
        0.05,
        rays_scalars=(objects.render_scalars, pictures[0], *tables, samples),
        rays_classes=(tracer.render, pictures[1], scene, samples),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=64, help="16 rows of pixels and 1,024 bodies for each")
    scale = parser.parse_args().scale
    print(f"{'':16}{'hot, ms':>10}{'hot':>10}{'first':>10}{'local bytes':>13}")
    nbody(1024 * scale)
    rays(16 * scale)


if __name__ == "__main__":
    main()
