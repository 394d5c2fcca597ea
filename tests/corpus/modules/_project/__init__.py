from numba import cuda as gpu

from . import settings
from .physics import *
