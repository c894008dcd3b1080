#pragma once

#include "solver/solver.h"

/* Collective. Writes the state as VTKHDF, with one Lagrange cell for each element. */
ashlar_status snapshot_write(struct solver *solver, const char *path);
