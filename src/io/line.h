#pragma once

#include "solver/solver.h"

/* Collective. The primitive variables along a line, as CSV. */
ashlar_status line_write(struct solver *solver, const struct line_config *line, const char *path);
