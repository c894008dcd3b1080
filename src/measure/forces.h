/* The forces of the fluid on the walls. */
#pragma once

#include "base/json.h"
#include "solver/solver.h"

/* Collective. Adds {NAME: [x, y, z]} to an object, for each named section that is a wall, and for each other boundary
 * of the mesh that lies in a wall's section. It reads the fluxes that solver_evaluate_rate has left. */
ashlar_status forces_measure(struct solver *solver, json_t *forces);
