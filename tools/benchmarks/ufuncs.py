"""Times a contiguous vectorize and a sum that stays on the device, beside PyTorch's, on one GPU.

Usage: python tools/benchmarks/ufuncs.py [LOG2_ELEMENTS]
"""

import statistics
import sys
from collections.abc import Callable

import torch
from kukri import cuda, vectorize

ROUNDS = 15
CALLS = 50


def microseconds(work: Callable[[], object]) -> float:
    """For one call among many that are queued back to back, the host's share included."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    work()
    start.record()
    for _ in range(CALLS):
        work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / CALLS


def compare(name: str, moved_bytes: int, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    # The two take turns, so that a change in the GPU's clock affects both.
    rounds = [(microseconds(ours), microseconds(theirs)) for _ in range(ROUNDS)]
    our_time, their_time = (statistics.median(times) for times in zip(*rounds, strict=True))
    rate = moved_bytes / our_time / 1000
    print(f"| {name} | {our_time:.1f} | {their_time:.1f} | {our_time / their_time:.3f} | {rate:.0f} |")


def main() -> None:
    count = 2 ** (int(sys.argv[1]) if len(sys.argv) > 1 else 26)
    tensors = [torch.rand(count, device="cuda") for _ in range(3)]
    their_out, our_out = torch.empty(count, device="cuda"), torch.empty(count, device="cuda")
    their_total, our_total = torch.empty((), device="cuda"), torch.empty(1, device="cuda")
    a, b, c, out, total = map(cuda.as_cuda_array, [*tensors, our_out, our_total])
    addcmul = vectorize(["f4(f4, f4, f4)"], target="cuda")(lambda x, y, z: x + y * z)
    add = cuda.reduce(lambda x, y: x + y)

    print(f"{torch.cuda.get_device_name()}, {count} float32 elements, PyTorch {torch.__version__}\n")
    print("| Operation | kukri (µs) | PyTorch (µs) | Ratio | kukri (GB/s) |\n|---|---|---|---|---|")
    compare("a + b * c", 16 * count, lambda: addcmul(a, b, c, out=out), lambda: torch.addcmul(*tensors, out=their_out))
    compare("sum", 4 * count, lambda: add(a, res=total), lambda: torch.sum(tensors[0], 0, out=their_total))
    torch.testing.assert_close(our_out, their_out)
    torch.testing.assert_close(our_total[0], their_total, rtol=1e-5, atol=0)


if __name__ == "__main__":
    main()
