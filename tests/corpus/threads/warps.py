"""Warp operations under divergence: split masks, lanes that have ended, and a last warp that is not full."""

# rules: warp.mask, warp.shuffle, warp.vote, warp.match, warp.activemask
# run: -k shuffles --grid 2 --block 64 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [128]
# run: -k halves --grid 1 --block 64 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [64]
# run: -k two_places --grid 1 --block 32 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [32]
# run: -k ragged --grid 1 --block 40 'out=np.zeros((2, 4), np.int64)' --print out
# prints: out = [[299593, 1, 0, 190], [73, 1, 0, 28]]
# run: -k matches --grid 1 --block 32 'passed=np.zeros(1, np.int32)' --print passed
# prints: passed = [32]
# run: -k dwindling --grid 1 --block 32 'out=np.zeros(4, np.int64)' --print out
# prints: out = [32, 56, 72, 80]
# run: -k aggregated --grid 2 --block 64 'count=np.zeros(1, np.int32)' 'taken=np.zeros(43, np.int32)' --print count
# prints: count = [43]
from numba import cuda, float16, float32, int8, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit
def shuffles(passed):
    lane = cuda.laneid
    base = cuda.grid(1) - lane
    mine = base + lane
    assert cuda.shfl_sync(FULL, mine, 31 - lane) == base + 31 - lane
    assert cuda.shfl_sync(FULL, mine, 37) == base + 5
    assert cuda.shfl_up_sync(FULL, mine, 3) == (mine - 3 if lane >= 3 else mine)
    assert cuda.shfl_down_sync(FULL, mine, 3) == (mine + 3 if lane < 29 else mine)
    other = lane ^ 5
    offered = int8(-lane), lane % 2 == 0, float16(lane), complex(lane, -0.5), uint64(lane) << 40
    wanted = int8(-other), other % 2 == 0, float16(other), complex(other, -0.5), uint64(other) << 40
    assert cuda.shfl_xor_sync(FULL, offered, 5) == wanted
    cuda.atomic.add(passed, 0, 1)


@cuda.jit
def halves(passed):
    """The even lanes reduce while the odd ones vote, a different number of times."""
    cells = cuda.shared.array(64, int32)
    lane = cuda.laneid
    t = cuda.threadIdx.x
    if lane % 2 == 0:
        total = int64(lane)
        for distance in (2, 4, 8, 16):
            total += cuda.shfl_xor_sync(0x55555555, total, distance)
        cells[t] = total
    else:
        assert cuda.all_sync(0xAAAAAAAA, lane % 2) and not cuda.eq_sync(0xAAAAAAAA, lane < 9)
        cells[t] = cuda.ballot_sync(0xAAAAAAAA, lane > 28)
    cuda.syncwarp()
    assert cells[t ^ 1] == (240 if lane % 2 else int32(0xA0000000))
    group = 0xFF << lane // 8 * 8
    assert cuda.any_sync(group, lane == 10) == (8 <= lane < 16)
    cuda.atomic.add(passed, 0, 1)


@cuda.jit
def two_places(passed):
    """Lanes meet from different calls, when the kind and the mask are the same."""
    cells = cuda.shared.array(32, int32)
    lane = cuda.laneid
    if lane < 16:
        cells[lane] = lane
        cuda.syncwarp()
        assert cells[lane + 16] == -lane - 16
    else:
        cells[lane] = -lane
        cuda.syncwarp()
        assert cells[lane - 16] == lane - 16
    cuda.atomic.add(passed, 0, 1)


@cuda.jit
def ragged(out):
    lane = cuda.laneid
    if lane >= 20:
        return
    count = 20 if cuda.threadIdx.x < 32 else 8
    mask = (1 << count) - 1
    total = 0
    for source in range(count):
        total += cuda.shfl_sync(mask, lane, source)
    votes = cuda.ballot_sync(FULL, lane % 3 == 0), cuda.all_sync(FULL, lane < 20), cuda.any_sync(mask, lane >= 20)
    if lane == 0:
        out[cuda.threadIdx.x // 32] = votes + (total,)


@cuda.jit
def matches(passed):
    lane = cuda.laneid
    assert uint32(cuda.match_any_sync(FULL, lane % 4)) == 0x11111111 << lane % 4
    assert uint32(cuda.match_any_sync(FULL, lane // 16 << 40)) == 0xFFFF << lane // 16 * 16
    assert uint32(cuda.match_any_sync(FULL, float32(0.0 if lane else -0.0))) == (FULL - 1 if lane else 1)
    assert cuda.match_all_sync(FULL, 2.5) == (-1, True)
    assert cuda.match_all_sync(FULL, int32(lane == 31)) == (0, False)
    cuda.atomic.add(passed, 0, 1)


@cuda.jit
def dwindling(out):
    """Eight lanes leave the loop each time round, and the rest vote on who stays."""
    lane = cuda.laneid
    mask = int32(-1)
    total = 0
    for turn in range(4):
        mask = cuda.ballot_sync(mask, lane // 8 >= turn)
        if lane // 8 < turn:
            break
        total += cuda.popc(mask)
    cuda.syncwarp()
    if lane % 8 == 0:
        out[lane // 8] = total


@cuda.jit
def aggregated(count, taken):
    """One atomic for however many lanes are together."""
    if cuda.grid(1) % 3 == 0:
        together = cuda.activemask()
        rank = cuda.popc(together & cuda.lanemask_lt())
        first = cuda.atomic.add(count, 0, cuda.popc(together)) if rank == 0 else 0
        first = cuda.shfl_sync(together, first, cuda.ffs(together) - 1)
        assert cuda.atomic.exch(taken, first + rank, 1) == 0
