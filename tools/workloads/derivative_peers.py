"""The kernels of derivatives.py in Warp, which makes their backward kernels."""

import warp as wp

Floats, Table, Vectors = wp.array(dtype=float), wp.array2d(dtype=float), wp.array(dtype=wp.vec3)


@wp.kernel
def chain(out: Floats, x: Floats, y: Floats):
    i = wp.tid()
    out[i] = wp.tanh(x[i] * y[i]) * wp.exp(-0.5 * x[i] * x[i]) + wp.sqrt(1.0 + y[i] * y[i])


@wp.kernel
def pairs(forces: Vectors, places: Vectors, neighbours: wp.array2d(dtype=int)):
    i = wp.tid()
    force = wp.vec3()
    for k in range(neighbours.shape[0]):
        offset = places[i] - places[neighbours[k, i]]
        inverse = 1.0 / (wp.dot(offset, offset) + 0.5)
        cube = inverse * inverse * inverse
        force += offset * (cube * inverse * (cube - 0.5))
    forces[i] = force


@wp.kernel
def project(rays: Table, image: Table, angles: Floats):
    view, across = wp.tid()
    edge = float(image.shape[0] - 1)
    total = float(0.0)  # noqa: UP018
    for along in range(image.shape[0]):
        u, v = float(across) - edge / 2.0, float(along) - edge / 2.0
        x = edge / 2.0 + u * wp.cos(angles[view]) - v * wp.sin(angles[view])
        y = edge / 2.0 + u * wp.sin(angles[view]) + v * wp.cos(angles[view])
        if x >= 0.0 and x < edge and y >= 0.0 and y < edge:
            i, j, p, q = int(x), int(y), x - wp.floor(x), y - wp.floor(y)
            total += (1.0 - q) * ((1.0 - p) * image[j, i] + p * image[j, i + 1])
            total += q * ((1.0 - p) * image[j + 1, i] + p * image[j + 1, i + 1])
    rays[view, across] = total


@wp.kernel
def swing(out: Floats, start: Floats, drag: Floats, steps: int):
    i = wp.tid()
    angle = start[i]
    speed = float(0.0)  # noqa: UP018
    for _ in range(steps):
        speed -= 0.01 * (wp.sin(angle) + drag[i] * speed)
        angle += 0.01 * speed
    out[i] = angle


def backward(name, threads, arguments, adjoints):
    """A function that launches it. The first argument is the output, and `adjoints` has None for what has none."""
    wp.init()
    kernel = globals()[name]

    def wrapped(each):
        if not hasattr(each, "shape"):
            return each
        array = wp.from_dlpack(each)
        return array.view(wp.vec3) if name == "pairs" and array.dtype == wp.float32 else array

    given = [wrapped(each) for each in arguments]
    changes = [0 if isinstance(own, int) else wrapped(each) for own, each in zip(given, adjoints, strict=True)]
    return lambda: wp.launch(kernel, threads[::-1], given, adj_inputs=changes, adjoint=True, device=given[0].device)
