"""All that exists only so that kukri can pass for Numba. Only kukri.install() and `python -m kukri` lead here."""
