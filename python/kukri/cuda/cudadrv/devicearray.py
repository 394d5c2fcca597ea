"""The classes of device arrays, under the name of Numba's module for them."""

from kukri.cuda._arrays import DeviceNDArray, DeviceNDArrayBase, DeviceRecord, is_cuda_ndarray
from kukri.cuda._shared_arrays import ManagedNDArray, MappedNDArray

__all__ = ["DeviceNDArray", "DeviceNDArrayBase", "DeviceRecord", "ManagedNDArray", "MappedNDArray", "is_cuda_ndarray"]
