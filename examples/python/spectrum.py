"""The kinetic energy spectrum of the Taylor-Green vortex, whose first state comes from NumPy. It draws spectrum.png."""

import ashlar
import matplotlib.pyplot as plt
import numpy as np

POINTS = 32
BOX = {
    "equations": {"type": "navier_stokes", "viscosity": 1 / 100},
    "mesh": {"type": "box", "min": [0] * 3, "max": ["2*pi"] * 3, "level": 3, "periodic": ["x", "y", "z"]},
    "initial": {"rho": 1, "p": 1},
    "time": {"end": 6},
}

with ashlar.Simulation(BOX) as vortex:
    x, y, z = vortex.coordinates().T
    vortex.set_state(
        {
            "vx": np.sin(x) * np.cos(y) * np.cos(z),
            "vy": -np.cos(x) * np.sin(y) * np.cos(z),
            "p": 10 + (np.cos(2 * x) + np.cos(2 * y)) * (np.cos(2 * z) + 2) / 16,
        }
    )
    summary = vortex.run()
    fields = [vortex.sample_grid(f"sqrt(rho)*{name}", POINTS).values for name in ("vx", "vy", "vz")]

power = sum(np.abs(np.fft.fftn(field, norm="forward")) ** 2 / 2 for field in fields)
k = np.fft.fftfreq(POINTS, 1 / POINTS)
shells = np.rint(np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k**2)).astype(int)
spectrum = np.bincount(shells.ravel(), np.ravel(power))
print(f"the spectrum holds {spectrum.sum() * summary['volume'] / summary['kinetic_energy']:.3f} of the kinetic energy")

plt.loglog(range(2, POINTS // 2), spectrum[2 : POINTS // 2], "o-")
plt.xlabel("k")
plt.ylabel("E(k)")
plt.savefig("spectrum.png")
