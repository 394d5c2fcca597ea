"""The kernels and the laws of ../embed, with a ufunc and a reduction. CMakeLists.txt has the kernels' signatures."""

from engine import Particle, Settings, advance, pull
from kukri import vectorize
from laws import LAWS

__all__ = ["LAWS", "Particle", "Settings", "add", "advance", "kinetic_energy", "pull"]


@vectorize(["float32(float32, float32)"], target="cuda")
def kinetic_energy(mass, speed):
    return mass * speed * speed / 2


@vectorize(["float32(float32, float32)"], target="cuda", identity=0)
def add(a, b):
    return a + b
