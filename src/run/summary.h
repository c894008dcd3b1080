#pragma once

#include "base/json.h"
#include "solver/solver.h"

/* Collective. Fills an object with the history's columns for the current state. */
ashlar_status summary_history_row(struct solver *solver, json_t *object);

/* What the summary and the description share: sizes, and where the run takes place. */
void summary_add_sizes(json_t *object, const struct solver *solver);
