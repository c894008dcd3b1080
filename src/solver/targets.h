/* What the indicators say of each element. Both functions are collective. */
#pragma once

#include "solver/solver.h"

/* Each element's finite-volume share by this rule. */
ashlar_status solver_alphas(struct solver *solver, const struct blending *blending, struct pool *pool, double **alphas);

/* For each element: 1 to refine it, -1 to coarsen it, or 0. */
ashlar_status solver_flags(struct solver *solver, struct pool *pool, int8_t **flags);
