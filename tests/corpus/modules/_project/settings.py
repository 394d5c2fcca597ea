import numpy as np

WIDTH = 4
REAL = np.float32
LIMITS = {"low": -2, "high": REAL(0.1)}
STEPS = None


def configure(steps):
    global STEPS
    STEPS = steps
