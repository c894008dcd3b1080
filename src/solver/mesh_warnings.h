#pragma once

#include "solver/solver.h"

/* Collective, once there is a state. Warns of what the mesh does not render as the case means it. */
ashlar_status solver_warn_of_mesh(struct solver *solver);
