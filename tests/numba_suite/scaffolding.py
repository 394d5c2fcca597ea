"""Lets numba-cuda's test files be imported while `numba.cuda` is kukri.

The tests and their support modules load from the installed numba-cuda. Numba's internals, which many files import for
a few of their tests, become placeholders that fail the test that uses one.
"""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from pathlib import Path
from types import ModuleType, SimpleNamespace

import kukri

SUITE = ("numba.cuda.testing", "numba.cuda.tests")
# It defines a type with the low-level extension API, for one test in each of several files.
LOW_LEVEL_TYPES = "numba.cuda.tests.cudapy.extensions_usecases"

# Under numba.cuda. What lies below one of these is internal too.
INTERNALS = """
    _internal cgutils codegen cuda_paths cudadecl cudaimpl datamodel descriptor deviceufunc flags launchconfig
    kernels libdevicefuncs memory_management simulator typeconv typing utils vector_types
    compiler.CompilerBase compiler.PassManager compiler.run_frontend compiler.DefaultPassBuilder
    core.analysis core.annotations core.bytecode core.byteflow core.callconv core.compiler core.compiler_machinery
    core.controlflow core.imputils core.inline_closurecall core.ir core.ir_utils core.options core.postproc
    core.pythonapi core.rewrites core.tracing core.typed_passes core.typeinfer core.untyped_passes
    cudadrv.libs cudadrv.nvrtc cudadrv.nvvm cudadrv.driver._have_nvjitlink cudadrv.driver.driver args.wrap_arg
    extending._Intrinsic
""".split()


class UsesInternals(BaseException):
    """Not an Exception, so that a test which expects an error cannot pass by it."""


class Placeholder(ModuleType):
    """While files are imported it absorbs any use, as a decorator or a base class for example."""

    __path__ = ()
    is_armed = False

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Placeholder(f"{self.__name__}.{name}")

    def __call__(self, *arguments, **keywords):
        if Placeholder.is_armed:
            raise UsesInternals(self.__name__)
        return self

    def __iter__(self):
        self()
        return iter(())

    def __mro_entries__(self, bases):
        self()
        return (type("Internal", (), {"__init__": self}),)


def suite_folder():
    found = importlib.util.find_spec("numba_cuda")
    if found is None:
        raise SystemExit("numba-cuda is not installed: pip install numba-cuda pytest")
    return Path(found.submodule_search_locations[0], "numba", "cuda")


class Finder:
    def find_spec(self, name, path, target=None):
        if name in SUITE:
            return PathFinder.find_spec(name, [str(suite_folder())])
        if name == LOW_LEVEL_TYPES:
            return ModuleSpec(name, self)
        if name.startswith("numba.cuda.tests."):
            return PathFinder.find_spec(name, path)
        if isinstance(sys.modules.get(name.rpartition(".")[0]), Placeholder):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return Placeholder(spec.name)

    def exec_module(self, module):
        pass


def _cuda_include_folder():
    from cuda import pathfinder

    return pathfinder.find_nvidia_header_directory("cudart") or ""


def _supply_support():
    """The few internals that the suite's base classes and skip conditions call."""
    cuda = importlib.import_module("numba.cuda")
    cuda.HAS_NUMBA = importlib.util.find_spec("numba") is not None
    cuda.utils.PYVERSION = sys.version_info[:2]
    cuda.np.numpy_support.numpy_version = tuple(map(int, version("numpy").split(".")[:2]))
    vars(cuda.config).update(CUDA_DEBUG_POLY=False, CUDA_DEBUG_POLY_USE_TYPED_CONST=False)
    importlib.import_module("numba.cuda.typing.typeof").typeof = kukri.typeof
    cuda.typing.signature = lambda result, *parameters: kukri.types.Signature(result, parameters)
    cuda.typing.cffi_utils = SimpleNamespace(SUPPORTED=importlib.util.find_spec("cffi") is not None)
    cuda.cudadrv.libs.get_cuda_include_dir = _cuda_include_folder
    # kukri's kernels have no allocator, so there are no allocations to count.
    counts = SimpleNamespace(alloc=0, free=0, mi_alloc=0, mi_free=0)
    importlib.import_module("numba.cuda.memory_management.nrt").rtsys = SimpleNamespace(
        memsys_enable_stats=lambda: None, memsys_disable_stats=lambda: None, get_allocation_stats=lambda: counts
    )
    if importlib.util.find_spec("filecheck") is None:
        sys.modules["filecheck"] = Placeholder("filecheck")


def install():
    kukri.install()
    sys.meta_path.insert(0, Finder())
    for each in INTERNALS:
        name = f"numba.cuda.{each}"
        parent, _, last = name.rpartition(".")
        sys.modules[name] = Placeholder(name)
        setattr(importlib.import_module(parent), last, sys.modules[name])
    _supply_support()
