"""Copying between two views of one shape that share memory, with no buffer to hold the source.

The element at a position can be written once the position that reads it, its reader, has been copied. Each position
has at most one reader, so positions form chains, which are copied from the one that nothing reads, and cycles, which
need one element put aside. Positions count in C order; `gap` is the source's address less the target's.
"""

from kukri import cuda


def offset_of(view, position):
    offset = 0
    for extent, stride in reversed(zip(view.shape, view.strides)):
        offset += position % extent * stride
        position //= extent
    return offset


def position_of(view, offset):
    """The inverse of offset_of, or -1 where no element starts."""
    for extent, stride in zip(view.shape, view.strides):
        offset -= min(stride, 0) * (extent - 1)
    position = 0
    done = 2**63 - 1
    while True:
        # An axis spans less than any longer stride, so dividing by the longest first finds each index.
        step, count, weight = 0, 1, 0
        below = 1
        for extent, stride in reversed(zip(view.shape, view.strides)):
            if extent > 1 and abs(step) < abs(stride) < done:
                step, count, weight = stride, extent, below
            below *= extent
        if step == 0:
            return position if offset == 0 else -1
        done = abs(step)
        index = offset // done
        if not 0 <= index < count:
            return -1
        offset -= index * done
        position += weight * (index if step > 0 else count - 1 - index)


def reader_of(target, source, gap, position):
    return position_of(source, offset_of(target, position) - gap)


def leads_cycle(target, source, gap, first):
    """Whether this is the least position of a cycle. Looking both ways keeps the total work near n log n."""
    ahead = behind = first
    while True:
        ahead = reader_of(target, source, gap, ahead)
        if ahead <= first:
            return ahead == first
        behind = reader_of(source, target, -gap, behind)
        if behind < first:
            return False


def orders_that_spoil(target, source, gap, may_overlap):
    """Whether filling the target from its start, and from its end, writes a part of the source before it is read."""
    forward = backward = False
    if not may_overlap or (gap == 0 and source.strides == target.strides and source.itemsize == target.itemsize):
        return forward, backward
    step = min(source.itemsize, target.itemsize)
    for reader in range(target.size):
        start = gap + offset_of(source, reader)
        for offset in range(start + step - target.itemsize, start + source.itemsize, step):
            writer = position_of(target, offset)
            forward |= 0 <= writer < reader
            backward |= writer > reader
    return forward, backward


def put(target, position, value, combine):
    target.flat[position] = value if combine is None else combine(target.flat[position], value)


def move(target, source, gap, combine):
    aside = cuda.local.array(1, source.dtype)
    for first in range(target.size):
        last = reader_of(target, source, gap, first)
        if last >= 0:
            if not leads_cycle(target, source, gap, first):
                continue
            aside[0] = source.flat[last]
        position = first
        while position != last:
            put(target, position, source.flat[position], combine)
            position = reader_of(source, target, -gap, position)
        if last >= 0:
            put(target, last, aside[0], combine)
