"""Fits a Morse potential to forces, with PyTorch. The kernel takes a gradient, and PyTorch takes one of the kernel."""

import math

import kukri
import numpy as np
import torch
from kukri import cuda


def energy(offset, depth, width, distance):
    return depth * (1 - math.exp(-width * (np.linalg.norm(offset) - distance))) ** 2


@cuda.jit
def pair_forces(forces, places, parameters):
    i = cuda.grid(1)
    if i < len(places):
        depth, width, distance = parameters[0], parameters[1], parameters[2]
        force = np.zeros(3)
        for j in range(len(places)):
            if j != i:
                force -= kukri.grad(energy)(places[i] - places[j], depth, width, distance)
        forces[i] = force


forces_on = kukri.torch_op(pair_forces, outputs={"forces": lambda places: places}, launch=lambda places: len(places))


def main():
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    places = torch.cartesian_prod(*[torch.arange(4.0)] * 3) + 0.1 * torch.randn(64, 3)
    observed = forces_on(places, torch.tensor([0.8, 1.5, 1.1]))

    parameters = torch.ones(3, requires_grad=True)
    optimizer = torch.optim.LBFGS([parameters], max_iter=200, line_search_fn="strong_wolfe")

    def misfit():
        optimizer.zero_grad()
        loss = ((forces_on(places, parameters) - observed) ** 2).sum()
        loss.backward()
        return loss

    optimizer.step(misfit)
    print("depth {:.2f}, width {:.2f}, distance {:.2f}".format(*parameters.tolist()))


if __name__ == "__main__":
    main()
