"""Integrates many orbits at once, and stops each at the first of the user's events.

The solver knows nothing of the events: they are a tuple of functions of the state, and an event happens where its
function changes sign. Run it with `python examples/orbit_events.py`, or without Python:

    kukri run examples/orbit_events.py -k propagate --grid 1 --block 4 'states=launches(4)' \\
        'times=np.zeros(4)' 'causes=np.zeros(4, int)' --print times --print causes
"""

import math

import numpy as np
from kukri import cuda

# The solver. A state is (x, y, vx, vy), in units where GM is 1.


def slope(state):
    x, y, vx, vy = state
    pull = -1 / math.hypot(x, y) ** 3
    return vx, vy, pull * x, pull * y


def moved(state, rate, time):
    return state[0] + time * rate[0], state[1] + time * rate[1], state[2] + time * rate[2], state[3] + time * rate[3]


def runge_kutta(state, step):
    k1 = slope(state)
    k2 = slope(moved(state, k1, step / 2))
    k3 = slope(moved(state, k2, step / 2))
    k4 = slope(moved(state, k3, step))
    return moved(moved(moved(moved(state, k1, step / 6), k2, step / 3), k3, step / 3), k4, step / 6)


def crossing(event, state, step):
    """When, within one step, the event's function changes sign."""
    before, low, high = event(state), 0.0, step
    for _ in range(40):
        middle = (low + high) / 2
        if before * event(runge_kutta(state, middle)) > 0:
            low = middle
        else:
            high = middle
    return high


def solver(events, step, duration):
    """A kernel that leaves each orbit's last state, its time, and the index of its event or -1."""

    @cuda.jit
    def propagate(states, times, causes):
        i = cuda.grid(1)
        if i >= len(states):
            return
        state, time, cause = (states[i, 0], states[i, 1], states[i, 2], states[i, 3]), 0.0, -1
        while cause < 0 and time < duration:
            taken = min(step, duration - time)
            after = runge_kutta(state, taken)
            for k in range(len(events)):
                if events[k](state) * events[k](after) < 0:
                    taken, cause = crossing(events[k], state, taken), k
                    after = runge_kutta(state, taken)
            state, time = after, time + taken
        states[i, 0], states[i, 1], states[i, 2], states[i, 3] = state
        times[i], causes[i] = time, cause

    return propagate


# The user's part.


def reaches(radius):
    return lambda state: math.hypot(state[0], state[1]) - radius


def half_turn(state):
    return state[1]


SURFACE, BOUNDARY = 0.5, 3.0
EVENTS = {"impact": reaches(SURFACE), "escape": reaches(BOUNDARY), "half a turn": half_turn}
propagate = solver(tuple(EVENTS.values()), step=0.01, duration=20.0)


def launches(count):
    """From radius 1, at right angles to it, with speeds from 0.6 to 1.35."""
    states = np.zeros((count, 4))
    states[:, 0] = 1
    states[:, 3] = np.linspace(0.6, 1.35, count)
    return states


def main():
    count = 4096
    times, causes = np.zeros(count), np.zeros(count, int)
    propagate.forall(count)(launches(count), times, causes)
    for k, name in enumerate(EVENTS):
        print(f"{name}: {np.sum(causes == k)} orbits, after {times[causes == k].mean():.4f} on average")


if __name__ == "__main__":
    main()
