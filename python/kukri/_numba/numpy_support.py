"""What kukri has of `numba.np.numpy_support`."""

from kukri._host_functions import carray, farray
from kukri.types import as_dtype, from_dtype

__all__ = ["as_dtype", "carray", "farray", "from_dtype"]
