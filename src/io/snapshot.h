#pragma once

#include "run/simulation.h"

/* Collective. Writes the state as VTKHDF, with one Lagrange cell for each element. */
ashlar_status snapshot_write(ashlar_simulation *simulation, const char *path);
