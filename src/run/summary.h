#pragma once

#include "base/json.h"
#include "solver/solver.h"

/* Collective. Sees to it that simulation->row is there. */
ashlar_status summary_find_row(ashlar_simulation *simulation);

/* What the summary and the description share: sizes, and where the run takes place. */
void summary_add_sizes(json_t *object, const struct solver *solver);
