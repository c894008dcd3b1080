/* The primitive variables at points and along lines. Every function is collective. */
#pragma once

#include "base/json.h"
#include "run/simulation.h"

/* Refuses a probe outside the mesh, and a line that misses it. */
ashlar_status probes_check(ashlar_simulation *simulation);

/* Adds {NAME: {VARIABLE: value}} to an object. */
ashlar_status probes_measure(ashlar_simulation *simulation, json_t *probes);

ashlar_status line_write(ashlar_simulation *simulation, const struct line_config *line, const char *path);
