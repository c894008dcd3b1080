"""Sod's tube at three pressure ratios. It draws sweep.png."""

import ashlar
import matplotlib.pyplot as plt

TUBE = {
    "equations": {"type": "euler"},
    "mesh": {"type": "box", "min": [0, 0], "max": [1, 1 / 64], "cells": [64, 1], "periodic": "y"},
    "initial": {"rho": "if(x < 0.5, 1, 0.125)"},
    "boundary": {"type": "slip_wall"},
    "time": {"end": 0.2},
}

for ratio in (3, 10, 100):
    with ashlar.Simulation(TUBE, set={"initial.p": f"if(x < 0.5, 1, 1/{ratio})"}) as tube:
        tube.run()
        density, (x, _) = tube.sample_grid("rho", (500, 1))
        print(f"ratio {ratio}: the gas reaches a speed of {tube.measure('speed_max'):.2f}")
    plt.plot(x, density[:, 0], label=f"pressure ratio {ratio}")

plt.xlabel("x")
plt.ylabel("density")
plt.legend()
plt.savefig("sweep.png")
