# -*- coding: latin-1 -*-
# rules: source.encoding, source.names
# run: -k fill --grid 1 --block 1 n=2
# prints: 5 4
from numba import cuda


@cuda.jit
def fill(n):
    größe = len("größe")
    µ = n * 2
    print(größe, µ)
