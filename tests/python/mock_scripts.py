"""What the scripts that run on the mock driver start with."""

PRELUDE = """
    import ctypes, gc, os, sys, threading
    import numpy as np
    import pytest
    from kukri import cuda, errors

    def add_one(values):
        assert values.size > 0  # So that it needs the channel for exceptions.
        values[cuda.grid(1)] += 1

    def works():
        values = cuda.to_device(np.arange(2))
        cuda.jit(add_one)[1, 2](values)
        assert values.copy_to_host().tolist() == ([0, 1] if is_mock else [1, 2])

    driver = ctypes.CDLL("libcuda.so.1")
    is_mock = hasattr(driver, "mock_modules")
"""

HELPERS = """
    from concurrent.futures import ThreadPoolExecutor

    def setting(name):
        return ctypes.c_int.in_dll(driver, "mock_" + name)

    def calls(function):
        log = (ctypes.c_char * 4096).in_dll(driver, "mock_log")
        log.value = b""
        function()
        return log.value.decode().split()

    def runtime_device():
        '''What cudaGetDevice(), and so CuPy and PyTorch, would say.'''
        device = ctypes.c_int(0)
        driver.cuCtxGetDevice(ctypes.byref(device))
        return device.value

    def gpu_of(array):
        return array.__dlpack_device__()[1]

    def fail(kernel, values, stream=0):
        setting("raises").value = 2  # After the array's address and extent.
        kernel[1, 1, stream](values)
"""

START = (
    PRELUDE
    + HELPERS
    + """
    import time

    def loads():
        return setting("modules").value + setting("libraries").value

    def is_hot(kernel):
        return kernel._is_hot([each._type for each in kernel.signatures[0]])

    def compilations(kernel):
        return kernel.stats.cache_misses.total()

    @cuda.jit
    def wait(flag):
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass
"""
)
