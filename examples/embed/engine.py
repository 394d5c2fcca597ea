"""The engine's own kernels. Its user supplies the laws."""

from dataclasses import dataclass, replace

import numpy as np
from kukri import cuda, float32


@dataclass
class Particle:
    position: float32[3]
    velocity: float32[3]
    mass: float32


@dataclass
class Settings:
    step: float32
    softening: float32


@cuda.jit
def pull(forces, particles, settings, laws):
    i = cuda.grid(1)
    if i >= particles.size:
        return
    own = particles[i]
    total = np.zeros(3, np.float32)
    for j in range(particles.size):
        gap = particles[j].position - own.position
        distance = np.sqrt(gap @ gap + settings.softening**2)
        for law in laws:
            total += gap * (law(distance, own.mass * particles[j].mass) / distance)
    forces[i] = total


@cuda.jit
def advance(particles, forces, settings):
    i = cuda.grid(1)
    if i < particles.size:
        old = particles[i]
        force = np.array((forces[i, 0], forces[i, 1], forces[i, 2]))
        velocity = old.velocity + force * (settings.step / old.mass)
        particles[i] = replace(old, velocity=velocity, position=old.position + velocity * settings.step)
