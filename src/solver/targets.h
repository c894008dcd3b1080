/* What the indicators say of each element. Both functions are collective. */
#pragma once

#include "run/simulation.h"

/* Each element's finite-volume share by this rule. */
ashlar_status simulation_alphas(ashlar_simulation *simulation, const struct blending *blending, struct pool *pool,
                                double **alphas);

/* For each element: 1 to refine it, -1 to coarsen it, or 0. */
ashlar_status simulation_flags(ashlar_simulation *simulation, struct pool *pool, int8_t **flags);
