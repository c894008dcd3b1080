#pragma once

#include "solver/solver.h"

/* Collective. Shares the adapted forest out, makes its backend, and brings the remapped fields over from `old`. */
ashlar_status migrate_fields(struct solver *solver, struct backend *old, const struct remapping *plan);
