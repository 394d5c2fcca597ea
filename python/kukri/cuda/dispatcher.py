"""What cuda.jit gives. Launching is native; this is all that surrounds it."""

import copyreg
import functools
import operator
import os
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable
from pickle import PicklingError
from types import FunctionType
from typing import IO, Any, NamedTuple, NoReturn, Self

from kukri import _advice, _exceptions, _native, _unsupported, types
from kukri._bridge import changes, library, values
from kukri._bridge.arguments import Adapter
from kukri._bridge.known import Convertible, Known
from kukri._pickling import ByValue
from kukri.cuda._linking import items_to_link
from kukri.cuda._overloads import Dispatcher, Overload

Parameters = tuple[types.Type, ...]

_UNSUPPORTED_OPTIONS = {"extensions": "convert the arguments before the launch"}

# A worker is sent the same kernel with every task, and should compile it once.
_by_token: weakref.WeakValueDictionary[bytes, "CUDADispatcher"] = weakref.WeakValueDictionary()
_lately_received: deque["CUDADispatcher"] = deque(maxlen=128)


def _is_portable(parameters: Parameters) -> bool:
    """The type of a function that was passed as an argument means something only to the kernel that took it."""
    return not any(each._type.has_constants for each in parameters)


def require_portable(parameters: Parameters) -> None:
    if not _is_portable(parameters):
        raise TypeError(f"the signature {parameters} stands for particular functions, so it cannot be declared")


class Stats(NamedTuple):
    """How often each signature's code was found in the disk cache, and how often not. Each variant counts."""

    cache_path: str
    cache_hits: Counter[Parameters]
    cache_misses: Counter[Parameters]


class _NoExtensions(list[Any]):
    def _refuse(self, *arguments: object) -> NoReturn:
        _unsupported.refuse("dispatcher.extensions", _UNSUPPORTED_OPTIONS["extensions"])

    append = extend = insert = __iadd__ = _refuse


class CUDADispatcher(Dispatcher, Convertible):
    """A kernel or a device function. `kernel[grid, block, stream, shared_bytes](*arguments)` launches it."""

    def __init__(self, py_func: FunctionType, signatures: list[types.Signature], options: dict[str, Any]) -> None:
        for name, way_out in _UNSUPPORTED_OPTIONS.items():
            if options.get(name):
                _unsupported.refuse(f"the option {name}={options[name]!r}", way_out)
        functools.update_wrapper(self, py_func, updated=())
        self.py_func = py_func
        self.targetoptions = dict(options)
        if "link" in options:
            self.targetoptions["link"] = items_to_link(options["link"])
        self.extensions: list[Any] = _NoExtensions()
        self.overloads: dict[Parameters, Overload] = {}
        self.specializations: dict[Parameters, CUDADispatcher] = {}
        self.specialized = False
        self._declared = signatures
        self._kept: set[Known] = set()  # Its earlier values, which compiled code may still name.
        self._adapt = Adapter()
        self._token = os.urandom(16)
        super().__init__(self._decorate())
        self._check_declared()

    def _decorate(self) -> _native.Value:
        for signature in self._declared:
            require_portable(signature.args)
        scope = changes.snapshot_of(self.py_func) if self._declared else values.scope_of(self.py_func)
        plain = values.convert_function(self.py_func, scope)
        signatures = values.convert(self._declared)
        options = {name: values.convert(value) for name, value in self.targetoptions.items()}
        jit = library.function("kukri.cuda.jit")
        decorator = jit.call([signatures.value], [(name, known.value) for name, known in options.items()])
        self._decorated = Known(decorator.call([plain.value], []), plain, options)
        self._decorated.state = values.state_of(self.py_func)
        self._frozen = dict(scope.read)
        return self._decorated.value

    @property
    def _known(self) -> Known:  # type: ignore[override]
        """What a kernel that is compiled now calls. A reload may have replaced the function's code."""
        if self._decorated.state != values.state_of(self.py_func):
            self._kept.add(self._decorated)
            self._decorate()
        return self._decorated

    def _check_declared(self) -> None:
        """Finds a declared signature's errors now, as Numba would. A GPU's code is made in the background."""
        code = self.py_func.__code__
        is_recursive = code.co_name in (*code.co_names, *code.co_freevars)
        for signature in self._declared:
            if any(each._type.awaits_function for each in signature.args):
                continue  # It can be checked only with the functions that a call passes.
            overload = self.overloads[signature.args] = Overload(self, signature)
            if not is_recursive:
                overload.check_if_bound()
        if self._declared and self._is_kernel:
            self._anticipate()

    def _overload_for(self, parameters: list[_native.Type]) -> Overload:
        signature = types.Signature(None, tuple(map(types.wrap, parameters)))
        return self.overloads.setdefault(signature.args, Overload(self, signature))

    def _specialized(self, parameters: list[_native.Type], messages: list[tuple[str, bool]]) -> None:
        """The launcher calls it once for each signature and device that it has compiled for."""
        self._overload_for(parameters).dump()
        _advice.from_compiler(messages)

    def __repr__(self) -> str:
        return f"CUDADispatcher({self.py_func!r})"

    def __getattr__(self, name: str) -> NoReturn:
        _unsupported.refuse_attribute("dispatcher", name)

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        name = self.__name__
        if not self._is_kernel:
            raise ValueError(f"'{name}' is a device function; on the host, call {name}.py_func(...)")
        raise ValueError(f"Kernel launch configuration was not specified: write {name}[blocks, threads](...)")

    def configure(self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0) -> _native.Launcher:
        return self[griddim, blockdim, stream, sharedmem]

    def forall(self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> _native.Launcher:
        """Launches at least `ntasks` threads in one dimension. The kernel has to check its own bounds."""
        try:
            counts = operator.index(ntasks), operator.index(tpb), operator.index(sharedmem)
        except TypeError:
            raise TypeError(f"forall() takes integers, not {ntasks=}, {tpb=}, {sharedmem=}") from None
        return self._cover(counts[0], counts[1], stream, counts[2])

    @property
    def signatures(self) -> list[Parameters]:
        return list(self.overloads)

    @property
    def nopython_signatures(self) -> list[types.Signature]:
        return [overload.signature for overload in self.overloads.values()]

    @property
    def stats(self) -> Stats:
        stats = Stats(_native.cache_folder(), Counter(), Counter())
        for natives, hits, misses in self._cache_counts():
            parameters = tuple(map(types.wrap, natives))
            stats.cache_hits[parameters] += hits
            stats.cache_misses[parameters] += misses
        return stats

    def compile(self, sig: Any) -> Overload:
        """Compiles a signature ahead of its first launch."""
        signature = types.as_signature(sig)
        if self._declared and signature.args not in self.overloads:
            raise RuntimeError(f"Compilation disabled: '{self.__name__}' has only its declared signatures")
        if signature.args not in self.overloads:
            require_portable(signature.args)
        overload = self.overloads.get(signature.args) or Overload(self, signature)
        overload.check()
        if self._is_kernel:
            overload.load()
        return self.overloads.setdefault(signature.args, overload)

    def compile_device(self, args: Iterable[Any], return_type: Any = None) -> Overload:
        """Types the function as one that kernels call."""
        result = None if return_type is None else types.as_type(return_type)
        overload = Overload(self, types.Signature(result, tuple(map(types.as_type, args))), as_kernel=False)
        require_portable(overload.argument_types)
        overload.check()
        return self.overloads.setdefault(overload.argument_types, overload)

    def _with_signatures(self, signatures: list[types.Signature]) -> "CUDADispatcher":
        return CUDADispatcher(self.py_func, signatures, self.targetoptions)

    def specialize(self, *arguments: object) -> "CUDADispatcher":
        """A dispatcher with the one signature that these arguments run under."""
        if self.specialized:
            raise RuntimeError("Dispatcher already specialized")
        parameters = tuple(map(types.wrap, self._signature_for(arguments)))
        if parameters not in self.specializations:
            declared = [types.Signature(None, parameters)] if _is_portable(parameters) else []
            special = self._with_signatures(declared)
            special._overload_for(special._signature_for(arguments))
            special.specialized = True
            self.specializations[parameters] = special
        return self.specializations[parameters]

    def disable_compile(self, val: bool = True) -> None:
        """From now on, arguments convert to the signatures compiled so far."""
        if val and not self.overloads:
            raise RuntimeError("can't disable compilation with no signatures compiled")
        if val != bool(self._declared):
            compiled = [each.declared for each in self.overloads.values() if _is_portable(each.argument_types)]
            self._declared = compiled if val else []
            self.recompile()

    def recompile(self) -> None:
        """Forgets the compiled code, and reads globals and cells again."""
        self._kept.add(self._decorated)
        self._replace(self._decorate())
        self._token = os.urandom(16)
        self.specializations.clear()
        self.overloads = {key: each.renewed() for key, each in self.overloads.items() if _is_portable(key)}
        for overload in self.overloads.values():
            overload.check_if_bound()
        if self._declared and self._is_kernel:
            self._anticipate()

    def enable_caching(self) -> None:
        """The same as `cache=True`."""
        self.targetoptions["cache"] = True
        self.recompile()

    def _each(self, signature: Any, read: Callable[[Overload], Any], alone_if_specialized: bool = False) -> Any:
        """What `read` gives for one signature, or a dict of it for them all."""
        if signature is not None:
            parameters = types.as_signature(signature).args
            if parameters not in self.overloads:
                raise KeyError(f"'{self.__name__}' has not been compiled for {parameters}; call compile() first")
            return read(self.overloads[parameters])
        answers = {parameters: read(overload) for parameters, overload in list(self.overloads.items())}
        return answers.popitem()[1] if alone_if_specialized and self.specialized else answers

    def inspect_asm(self, signature: Any = None) -> Any:
        """The PTX. The CPU target gives what a GPU would run."""
        return self._each(signature, Overload.inspect_asm)

    def inspect_llvm(self, signature: Any = None) -> Any:
        return self._each(signature, Overload.inspect_llvm)

    def inspect_sass(self, signature: Any = None) -> Any:
        """The GPU's machine code. It needs ptxas and nvdisasm."""
        if not self._is_kernel and signature is not None and types.as_signature(signature).args not in self.overloads:
            message = f"Cannot inspect SASS of a device function before it is compiled: call {self.__name__}.compile()"
            raise _exceptions.combined(KeyError, RuntimeError)(message)
        return self._each(signature, Overload.inspect_sass)

    def inspect_sass_cfg(self, signature: Any = None) -> Any:
        return self._each(signature, Overload.inspect_sass_cfg)

    def inspect_lto_ptx(self, signature: Any = None) -> Any:
        """The same as inspect_asm(), as a kernel is always optimised as a whole. Linked code is not in it."""
        return self.inspect_asm(signature)

    def inspect_types(self, file: IO[str] | None = None) -> None:
        """Prints the source with the type of all that it assigns, for each signature."""
        for overload in self.overloads.values():
            overload.inspect_types(file)

    def explain(self) -> str:
        """What was done to the checks and the threads of each signature's latest launch, and what prevented more."""
        return self._explain()

    def get_regs_per_thread(self, signature: Any = None) -> Any:
        return self._each(signature, lambda overload: overload.regs_per_thread, True)

    def get_shared_mem_per_block(self, signature: Any = None) -> Any:
        return self._each(signature, lambda overload: overload.shared_mem_per_block, True)

    def get_const_mem_size(self, signature: Any = None) -> Any:
        return self._each(signature, lambda overload: overload.const_mem_size, True)

    def get_local_mem_per_thread(self, signature: Any = None) -> Any:
        return self._each(signature, lambda overload: overload.local_mem_per_thread, True)

    def get_max_threads_per_block(self, signature: Any = None) -> Any:
        return self._each(signature, lambda overload: overload.max_threads_per_block, True)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        _by_token[self._token] = self
        state = ByValue(self.py_func, self._frozen), self._declared, self.targetoptions, self.specialized
        return _receive, (self._token,), state

    def __setstate__(self, state: tuple[FunctionType, list[types.Signature], dict[str, Any], bool]) -> None:
        if "py_func" in vars(self):
            return
        token = self._token
        function, signatures, options, specialized = state
        CUDADispatcher.__init__(self, function, signatures, options)
        self.specialized, self._token = specialized, token
        _by_token[token] = self
        _lately_received.append(self)


def _reduce_launcher(launcher: Any) -> tuple[Any, ...]:
    if launcher.pre_launch_callbacks:
        raise PicklingError("Cannot pickle configured launches with pre-launch callbacks: add them after unpickling")
    if launcher.stream:
        raise TypeError("a launch configuration with a stream cannot be pickled, as the stream belongs to this process")
    kernel, shared_bytes = launcher.dispatcher, launcher.sharedmem
    if launcher._tasks >= 0:
        return CUDADispatcher.forall, (kernel, launcher._tasks, launcher.blockdim[0], 0, shared_bytes)
    return CUDADispatcher.configure, (kernel, launcher.griddim, launcher.blockdim, 0, shared_bytes)


copyreg.pickle(_native.Launcher, _reduce_launcher)


def _receive(token: bytes) -> CUDADispatcher:
    """The dispatcher that this process already has, or an empty one for pickle to fill."""
    dispatcher = _by_token.get(token)
    if dispatcher is None:
        dispatcher = CUDADispatcher.__new__(CUDADispatcher)
        dispatcher._token = token
    return dispatcher
