"""Pickles name this module for what kukri.cuda._ufuncs defines."""

from kukri.cuda._ufuncs import Reduce, Ufunc, _rebuild, guvectorize, vectorize

__all__ = ["Reduce", "Ufunc", "_rebuild", "guvectorize", "vectorize"]
