"""The ways to run a program. As a script this is a worker, so that a crash or a hang loses only one result."""

import functools
import gc
import hashlib
import math
import os
import pickle
import re
import signal
import subprocess
import sys
import warnings

import model
import numpy as np
from inputs import launches_for

GIVE_UP_CPU_SECONDS = 60
LAUNCHES_UNTIL_HOT = 8
TYPES = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


def parameters_of(source):
    return re.search(r"def kernel\((.*)\)", source)[1].split(", ")


def define(source, package, cuda, decorate):
    """The kernel as a Python function. The functions that it calls are decorated."""
    scope = {"math": math, "np": np, "cuda": cuda, "literal_unroll": package.literal_unroll}
    scope |= {name: getattr(package.types, name) for name in TYPES}
    exec(source, scope)
    for name in re.findall(r"^def (?!kernel)(\w+)", source, re.MULTILINE):
        scope[name] = decorate(scope[name])
    return scope["kernel"]


def outcome(run, launch, names, cuda=None):
    """What a launch leaves in each array, and whether it raised. Every NaN counts as the same."""
    arguments, outputs = launch.arguments(names, cuda.to_device if cuda else np.copy)
    raised = False
    try:
        run(launch.grid, launch.block, arguments)
        if cuda:
            cuda.synchronize()
    except ValueError:
        raised = True
    results = {"raised": np.array([raised])}
    for name, array in outputs.items():
        values = array.copy_to_host() if cuda else array
        if values.dtype.kind == "f":
            values[np.isnan(values)] = np.nan
        results[name] = values
    return results


def launcher(kernel):
    return lambda grid, block, arguments: kernel[grid, block](*arguments)


@functools.lru_cache(maxsize=1)
def define_for_kukri(source):
    import kukri.cuda

    return define(source, kukri, kukri.cuda, lambda function: function)


def with_kukri(target, way, source, launches, names):
    from kukri import cuda

    kernel = cuda.jit(opt=way != "unoptimized")(define_for_kukri(source))
    if way == "hot":
        arguments, _ = launches[0].arguments(names, cuda.to_device)
        for _ in range(LAUNCHES_UNTIL_HOT + 1):
            try:
                kernel[launches[0].grid, launches[0].block](*arguments)
                cuda.synchronize()
            except ValueError:
                pass
        if not kernel._is_hot(kernel._signature_for(tuple(arguments))):
            raise RuntimeError("no hot variant was made")
    # The last launch would compile another variant.
    chosen = launches[:-1] if way in ("facts", "hot") else launches
    return [outcome(launcher(kernel), launch, names, cuda if target == "cuda" else None) for launch in chosen]


def with_numba_cuda(source, launches, names):
    np.row_stack = np.vstack  # numba-cuda still looks for it.
    import numba
    from numba import cuda

    kernel = cuda.jit(define(source, numba, cuda, cuda.jit(device=True)))
    return [outcome(launcher(kernel), launch, names, cuda) for launch in launches]


def with_njit(source, launches, names):
    """Each thread is a call, which is given its indices."""
    import numba

    source = source.replace("def kernel(", "def kernel(threadIdx_x, threadIdx_y, blockIdx_x, blockDim_x, blockDim_y, ")
    source = source.replace("cuda.grid(1)", "blockIdx_x * blockDim_x + threadIdx_x")
    source = re.sub(r"cuda\.(\w+)\.([xy])\b", r"\1_\2", source.replace("cuda.local.array", "np.empty"))
    jit = numba.njit(error_model="numpy")
    thread = jit(define(source, numba, None, jit))

    def run(grid, block, arguments):
        for number, y, x in np.ndindex(grid, block[1], block[0]):
            thread(*np.int32([x, y, number, *block]), *arguments)

    return [outcome(run, launch, names) for launch in launches]


def run(way, source, seed, tags, large):
    launches, names = launches_for(seed, tags, large), parameters_of(source)
    if way == "python":
        kernel = model.Kernel(source)
        return [outcome(kernel.run, launch, names) for launch in launches]
    if way == "njit":
        return with_njit(source, launches, names)
    if way == "numba-cuda":
        return with_numba_cuda(source, launches, names)
    # Launches this small are tailored only if that is asked for.
    is_forced = way.startswith("gpu-passes") or (seed % 5 < 2 and not large)
    os.environ["KUKRI_REGROUP"] = f"random:{seed}" if is_forced else ""
    return with_kukri(*way.split(), source, launches, names)


def environment_for(way):
    """A process has one target and one policy for variants."""
    target = "cuda" if way.startswith("cuda ") else "cpu"
    variants = "general" if way.endswith("general") else "hot"
    settings = {"KUKRI_TARGET": target, "KUKRI_VARIANTS": variants, "KUKRI_CACHE": "off"}
    return (*settings.items(), ("KUKRI_GPU_PASSES_ON_CPU", str(int(way.startswith("gpu-passes ")))))


class Worker:
    def __init__(self, environment):
        self.environment = os.environ | dict(environment) | {"OPENBLAS_NUM_THREADS": "1"}
        self.process = None

    def run(self, way, program, large, whole=False):
        """For each launch a digest, or if `whole` its arrays. An error comes as text."""
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen([sys.executable, __file__], env=self.environment, **pipes)
        pickle.dump((whole, way, str(program), program.seed, program.tags, large), self.process.stdin)
        self.process.stdin.flush()
        try:
            result = pickle.load(self.process.stdout)
        except EOFError:
            result = f"the process ended with status {self.process.wait()}"
        if isinstance(result, str) and "cuda" in way or self.process.poll() is not None:
            self.close()  # A GPU's context does not outlive a fault.
        return result

    def close(self):
        if self.process is not None:
            self.process.communicate()
        self.process = None


def serve():
    warnings.simplefilter("ignore")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.set_threshold(20_000)
    while sys.stdin.buffer.peek():
        whole, *task = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_PROF, GIVE_UP_CPU_SECONDS)
        try:
            result = run(*task)
            if not whole:
                result = [hashlib.sha1(b"".join(map(np.ndarray.tobytes, each.values()))).digest() for each in result]
        except Exception as error:
            result = f"{type(error).__name__}: {error}"
        pickle.dump(result, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
