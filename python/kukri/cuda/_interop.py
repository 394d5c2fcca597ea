"""Wrappers that say which way a launch copies a host array. Pickles also name this module for three functions."""

from kukri._bridge.arrays import Hint
from kukri.cuda._arrays import as_cuda_array, from_cuda_array_interface, is_cuda_array

__all__ = ["In", "InOut", "Out", "as_cuda_array", "from_cuda_array_interface", "is_cuda_array"]


class In(Hint):
    """Wraps a host array argument that is not copied back."""

    copy_out = False


class Out(Hint):
    """Wraps a host array argument that is not copied in."""

    copy_in = False


class InOut(Hint):
    """Wraps a host array argument that is copied both ways, as one without a hint is."""
