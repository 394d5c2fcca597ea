"""What multiprocessing's fork server imports first under `python -m kukri`."""

from kukri import _children

_children.install_here_and_below()
