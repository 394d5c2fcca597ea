"""The user's file: edit it while the engine runs. A law gives how hard two particles attract each other."""

from dataclasses import dataclass

from kukri import float32


def gravity(distance, masses):
    return masses / (distance * distance)


@dataclass
class Spring:
    stiffness: float32
    length: float32

    def __call__(self, distance, masses):
        return self.stiffness * (distance - self.length)


LAWS = (gravity, Spring(float32(0.001), float32(1)))
