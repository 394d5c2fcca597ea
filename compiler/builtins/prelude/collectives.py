"""What a warp or a block works out together. Functions combine values in the order of the threads."""

import numpy as np
from kukri import _primitive, cuda, int32, uint32

EVERY_LANE = 0xFFFFFFFF


def thread_number():
    return int32(cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z))


def thread_count():
    return int32(cuda.blockDim.x * cuda.blockDim.y * cuda.blockDim.z)


def plus(a, b):
    if _primitive.adds_as_tuple(a):
        return _primitive.by_members(plus, a, b)
    return a + b


def least(a, b):
    """As a NaN is dropped, so is a tuple that one keeps from being compared."""
    if _primitive.compares_as_tuple(a):
        return b if b < a or (a != a and not b >= a) else a
    return np.minimum(a, b) if isinstance(a, np.ndarray) else min(a, b)


def greatest(a, b):
    if _primitive.compares_as_tuple(a):
        return b if b > a or (a != a and not b <= a) else a
    return np.maximum(a, b) if isinstance(a, np.ndarray) else max(a, b)


def last_lane(lanes):
    """Of a mask, or -1."""
    return int32(31 - cuda.clz(uint32(lanes)))


def warp_scan(function, value, lanes):
    if lanes == EVERY_LANE:
        for step in range(5):
            before = cuda.shfl_up_sync(EVERY_LANE, value, 1 << step)
            if cuda.laneid >= 1 << step:
                value = function(before, value)
        return value
    # Each lane follows a chain of those before it, which doubles its stride.
    source = last_lane(lanes & cuda.lanemask_lt())
    for _ in range(5):
        before, further = cuda.shfl_sync(lanes, (value, source), source if source >= 0 else cuda.laneid)
        if source >= 0:
            value, source = function(before, value), further
    return value


def warp_reduce(function, value, lanes):
    if lanes != EVERY_LANE:
        return cuda.shfl_sync(lanes, warp_scan(function, value, lanes), last_lane(lanes))
    for step in range(5):
        other = cuda.shfl_xor_sync(EVERY_LANE, value, 1 << step)
        is_second = function is not plus_numbers and cuda.laneid & (1 << step) != 0
        value = function(other if is_second else value, value if is_second else other)
    return value


def plus_numbers(a, b):
    """It commutes."""
    return a + b


def adding(value):
    return plus_numbers if isinstance(value, (int, float, np.number)) else plus


def live_lanes(place):
    """Lanes that wait at different collectives would be paired with each other."""
    lanes = uint32(cuda.ballot_sync(EVERY_LANE, True))
    if cuda.shfl_sync(lanes, place, last_lane(lanes)) != place:
        raise RuntimeError("each lane that has not ended must come to a warp's collective, and some are at another")
    return lanes


def warp_sum(value, lanes):
    return warp_reduce(adding(value), value, lanes)


def warp_min(value, lanes):
    return warp_reduce(least, value, lanes)


def warp_max(value, lanes):
    return warp_reduce(greatest, value, lanes)


def warp_cumsum(value, lanes):
    return warp_scan(plus, value, lanes)


def warp_broadcast(value, source, lanes):
    if not 0 <= source < 32 or lanes >> source & 1 == 0:
        raise IndexError(f"the warp has no running lane {source} to broadcast from")
    return cuda.shfl_sync(lanes, value, source)


def lanes_in_block():
    """Only a block's last warp can lack some."""
    left = thread_count() - (thread_number() & -32)
    return uint32(EVERY_LANE) if thread_count() % 32 == 0 or left >= 32 else uint32((1 << left) - 1)


def meet():
    """A barrier that none passes if a thread has raised, and so has not given its value."""
    if cuda.syncthreads_count(True) != thread_count():
        raise RuntimeError("a thread of the block has ended before this collective")


def leave_total(room, total, lanes):
    if cuda.laneid == last_lane(lanes):
        _primitive.put(room, thread_number() >> 5, total)


def block_reduce(function, value):
    """With two rooms, the barrier that lets one be read also lets the other be written again."""
    lanes = lanes_in_block()
    own = warp_reduce(function, value, lanes)
    room, answer = _primitive.room(own), _primitive.room(own)
    leave_total(room, own, lanes)
    cuda.syncthreads()
    if thread_number() == 0:
        total = own
        for warp in range(1, (thread_count() + 31) >> 5):
            total = function(total, _primitive.get(room, warp, own))
        _primitive.put(answer, 0, total)
    meet()
    return _primitive.get(answer, 0, own)


def block_scan(function, value):
    lanes = lanes_in_block()
    own = warp_scan(function, value, lanes)
    room = _primitive.room(own)
    cuda.syncthreads()
    leave_total(room, own, lanes)
    meet()
    mine = thread_number() >> 5
    before = _primitive.get(room, 0, own)
    for warp in range(1, (thread_count() - 1) >> 5):
        further = function(before, _primitive.get(room, warp, own))
        before = further if warp < mine else before
    return function(before, own) if mine > 0 else own


def block_sum(value):
    return block_reduce(adding(value), value)


def block_min(value):
    return block_reduce(least, value)


def block_max(value):
    return block_reduce(greatest, value)


def block_cumsum(value):
    return block_scan(plus, value)


def block_broadcast(value, source):
    if not 0 <= source < thread_count():
        raise IndexError(f"the block has no thread {source} to broadcast from")
    meet()
    return _primitive.from_thread(value, thread_number(), source)


def comes_before(a, b):
    """As NumPy sorts, with NaNs last."""
    if _primitive.compares_as_tuple(a):
        return len(a) > 0 and (
            comes_before(a[0], b[0]) or (not comes_before(b[0], a[0]) and comes_before(a[1:], b[1:]))
        )
    return (a < b) | ((b != b) & (a == a)) if isinstance(a, (float, np.floating)) else a < b


def block_sort(key, values):
    """A bitonic network whose comparisons all point one way, so that the threads which a block lacks never matter."""
    own, count, lanes = thread_number(), thread_count(), lanes_in_block()
    origin = own
    meet()
    for level in range(32 - cuda.clz(uint32(count - 1))):
        for step in range(level + 1):
            other = int32(own ^ ((2 << level) - 1 if step == 0 else 1 << (level - step)))
            other = other if other < count else own
            if level - step < 5:
                their_key, their_origin = cuda.shfl_sync(lanes, (key, origin), other & 31)
            else:
                their_key, their_origin = _primitive.from_thread((key, origin), own, other)
            is_less = comes_before(their_key, key) | ((their_origin < origin) & (not comes_before(key, their_key)))
            if is_less == (own < other):
                key, origin = their_key, their_origin
    return key if len(values) == 0 else (key, *_primitive.from_thread(values, own, origin))
