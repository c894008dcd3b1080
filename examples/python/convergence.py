"""The order of convergence for a density wave that crosses mortars."""

import math

import ashlar

WAVE = """
[equations]
type = euler
[mesh]
type = box
min = -1, -1
max = 1, 1
cells = 4, 4
periodic = x, y
[refine]
where = max(abs(x), abs(y)) < 0.5
[initial]
rho = 1 + 0.5*sin(pi*(x + y - t))
vx = 0.7
vy = 0.3
p = 1
[scheme]
surface_flux = hllc
[time]
end = 1
"""

for degree in (2, 3, 4):
    errors = []
    for level in (1, 2, 3):
        with ashlar.Simulation.from_text(WAVE, errors=True, set={"scheme.degree": degree, "mesh.level": level}) as wave:
            wave.run()
            errors.append(wave.measure("l2.rho"))
    print(
        f"degree {degree}: errors",
        *(f"{error:.2e}" for error in errors),
        f"order {math.log2(errors[-2] / errors[-1]):.1f}",
    )
