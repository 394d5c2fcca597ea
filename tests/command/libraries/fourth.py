from kukri import cuda, float16, float32, tile


@cuda.jit("(f4[:, ::1], f4[:, ::1], f4[:, ::1])", launch_bounds=128)
def product(c, a, b):
    i, j = cuda.blockIdx.x, cuda.blockIdx.y
    total = tile.zeros((64, 64), float32)
    for k in range((a.shape[1] + 31) // 32):
        total = tile.mma(
            tile.load(a, (i, k), (64, 32)).astype(float16), tile.load(b, (k, j), (32, 64)).astype(float16), total
        )
    tile.store(c, (i, j), total)
