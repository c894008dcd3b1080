/* Checks and times the kernels of one simulation. */
#pragma once

#include "base/json.h"
#include "run/simulation.h"

enum { PROJECTIONS = 4 };

/* du/dt at the start, as sums with pseudo-random signs, so that errors at different nodes do not cancel. */
struct fingerprint {
    double projections[PROJECTIONS];
    double norm;
};

ashlar_status take_fingerprint(ashlar_simulation *simulation, struct fingerprint *print);

/* An estimate of the L2 distance between two rates, relative to the reference. */
double fingerprint_distance(const struct fingerprint *print, const struct fingerprint *reference);

/* Appends a row for each kernel: a copy of `labels`, with its times. */
ashlar_status time_kernels(ashlar_simulation *simulation, double seconds, const json_t *labels, json_t *rows);
