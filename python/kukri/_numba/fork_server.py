"""What multiprocessing's fork server imports first under `python -m kukri`."""

from kukri._numba import children

children.install_here_and_below()
