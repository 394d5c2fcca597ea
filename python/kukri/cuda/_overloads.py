"""One signature of a dispatcher, and what can be learnt about its code."""

import math
import operator
import os
import re
from typing import IO, Any, NoReturn

from kukri import _native, _unsupported, config, errors, types
from kukri.cuda import _devices

# As codegen::Abi.
ABIS = {"kukri": 0, "numba": 1, "c": 2}
# As codegen::Stage.
_OUTPUTS = {"llvm": 0, "ptx": 1, "ltoir": 2}

# The major and minor numbers, and perhaps a letter: (9, 0, "a") is sm_90a.
Capability = tuple[int, int] | tuple[int, int, str]


def capability_number(capability: Capability) -> int:
    try:
        major, minor = map(operator.index, capability[:2])
    except (TypeError, ValueError):
        raise TypeError(f"cc is a tuple such as (9, 0), not {capability!r}") from None
    return 10 * major + minor


def _disassemble(cubin: bytes, flag: str) -> str:
    # These take longer to import than the rest of the package.
    import shutil  # noqa: PLC0415
    import subprocess  # noqa: PLC0415
    import tempfile  # noqa: PLC0415

    program = shutil.which("nvdisasm") or shutil.which("nvdisasm", path=os.path.dirname(_native.ptxas_path()))
    if program is None:
        raise RuntimeError("nvdisasm has not been found: install the CUDA toolkit, or nvidia-cuda-nvdisasm from PyPI")
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        return subprocess.run([program, flag, file.name], check=True, capture_output=True, text=True).stdout


class Dispatcher(_native.Kernel):
    """What an overload knows of the dispatcher that has it."""

    __name__: str
    py_func: Any  # A FunctionType, which mypy would take for a method.
    targetoptions: dict[str, Any]

    @property
    def _is_kernel(self) -> bool:
        return not self.targetoptions.get("device")


class CodeLibrary:
    """An overload's code, for a program that loads and launches it itself."""

    def __init__(self, overload: "Overload") -> None:
        self._overload = overload

    def __getattr__(self, name: str) -> NoReturn:
        _unsupported.refuse_attribute("code library", name)

    def _text(self, output: str, cc: Capability | None) -> str:
        cc = cc or _devices.get_current_device().compute_capability
        return self._overload.emit("numba", self._overload.entry_name, cc, output)[0].decode()

    def get_asm_str(self, cc: Capability | None = None) -> str:
        """PTX with Numba's parameters, as cuda.compile_ptx() gives."""
        return self._text("ptx", cc)

    def get_llvm_str(self) -> str:
        return self._text("llvm", None)


class Overload:
    def __init__(self, dispatcher: Dispatcher, declared: types.Signature, as_kernel: bool = True) -> None:
        self._dispatcher = dispatcher
        self._as_kernel = as_kernel and dispatcher._is_kernel
        self._parameters = [each._type for each in declared.args]
        self._result = None if declared.return_type is None else declared.return_type._type
        self._checked: tuple[_native.Type, str] | None = None
        self.declared = declared
        self.argument_types = declared.args

    def __getattr__(self, name: str) -> NoReturn:
        _unsupported.refuse_attribute("overload", name)

    def check(self) -> tuple[_native.Type, str]:
        """The result's type and the annotated source. It needs no device."""
        if self._checked is None:
            self._checked = self._dispatcher._check(self._parameters, self._result, self._as_kernel)
        return self._checked

    def check_if_bound(self) -> None:
        """A name that is not bound yet is read when the kernel is first launched, as is an extent that it needs."""
        try:
            self.check()
        except errors.TypingError as error:
            if all(each["code"] not in ("undefined-name", "not-constant") for each in error.diagnostics):
                raise error.with_traceback(None) from None

    def renewed(self) -> "Overload":
        """The same signature, not checked yet."""
        return Overload(self._dispatcher, self.declared, self._as_kernel)

    @property
    def entry_name(self) -> str:
        """The symbol in `library`. That of inspect_asm() is another, since its parameters are not Numba's."""
        return "numba_" + re.sub(r"\W", "_", self._dispatcher.py_func.__code__.co_name, flags=re.ASCII)

    @property
    def library(self) -> CodeLibrary:
        return CodeLibrary(self)

    _codelibrary = library

    def load(self) -> dict[str, Any]:
        """Compiles it for the current device, unless that has been done, and says what it takes there."""
        if not self._as_kernel:
            raise TypeError(f"'{self._dispatcher.__name__}' is a device function, which is only part of kernels")
        return self._dispatcher._describe(self._parameters)

    def emit(
        self, abi: str, symbol: str, cc: Capability, output: str
    ) -> tuple[bytes, _native.Type, list[tuple[str, bool]]]:
        target = capability_number(cc), "".join(cc[2:])
        return self._dispatcher._emit(
            self._parameters, self._result, self._as_kernel, ABIS[abi], symbol, *target, _OUTPUTS[output]
        )

    def dump(self, abi: str = "kukri", symbol: str = "", cc: Capability | None = None) -> None:
        """Prints the stages that the settings ask for."""
        stages = ("llvm", "LLVM DUMP", config.DUMP_LLVM), ("ptx", "ASSEMBLY", config.DUMP_ASSEMBLY)
        for output, title, is_wanted in stages:
            if is_wanted:
                code = self.emit(abi, symbol, cc or _devices.get_current_device().compute_capability, output)[0]
                heading = f"{title} {self._dispatcher.__name__}".center(76, "-")
                print(f"--{heading}--", code.decode(), "=" * 80, sep="\n")

    @property
    def signature(self) -> types.Signature:
        return types.Signature(types.none if self._as_kernel else types.wrap(self.check()[0]), self.argument_types)

    regs_per_thread = property(lambda self: self.load()["registers"])
    shared_mem_per_block = property(lambda self: self.load()["shared_bytes"])
    local_mem_per_thread = property(lambda self: self.load()["local_bytes"])
    const_mem_size = property(lambda self: self.load()["constant_bytes"])
    max_threads_per_block = property(lambda self: self.load()["max_threads"])
    cooperative = property(lambda self: self.load()["cooperative"])

    def max_cooperative_grid_blocks(self, blockdim: int | tuple[int, ...], dynsmemsize: int = 0) -> int:
        """The most blocks of this shape that can synchronise as one grid."""
        threads = math.prod(blockdim) if isinstance(blockdim, tuple | list) else blockdim
        resident = self._dispatcher._resident_blocks(self._parameters, threads, dynsmemsize)
        return resident * _native.current_device().processors

    def _text(self, output: str, cc: Capability | None = None) -> str:
        cc = cc or _devices.get_current_device().compute_capability
        return self.emit("kukri" if self._as_kernel else "numba", "", cc, output)[0].decode()

    def inspect_llvm(self) -> str:
        return self._text("llvm")

    def inspect_asm(self, cc: Capability | None = None) -> str:
        is_loadable = cc is None and self._as_kernel and _native.current_device().is_gpu
        return self._dispatcher._loaded_ptx(self._parameters) if is_loadable else self._text("ptx", cc)

    def _cubin(self) -> bytes:
        capability = capability_number(_devices.get_current_device().compute_capability)
        return _native.assemble(self.inspect_asm(), capability, not self._as_kernel)

    def inspect_sass(self) -> str:
        return _disassemble(self._cubin(), "-gi")

    def inspect_sass_cfg(self) -> str:
        return _disassemble(self._cubin(), "-cfg")

    def inspect_types(self, file: IO[str] | None = None) -> None:
        print(self.check()[1], file=file)
