/* The variables of output at points and along lines. Every function is collective. */
#pragma once

#include "base/json.h"
#include "measure/sampling.h"

/* Refuses a probe outside the mesh, and a line that misses it. */
ashlar_status probes_check(struct solver *solver);

/* Adds {NAME: {VARIABLE: value}} to an object. */
ashlar_status probes_measure(struct solver *solver, json_t *probes);

struct lattice lattice_of(const struct line_config *line);
ashlar_status sample_line(struct solver *solver, const struct line_config *line, struct pool *scratch,
                          struct samples *samples);
