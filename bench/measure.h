/* Checks and times the kernels of one solver. */
#pragma once

#include "base/json.h"
#include "solver/solver.h"

enum { PROJECTIONS = 4 };

/* du/dt at the start, as sums with pseudo-random signs, so that errors at different nodes do not cancel. */
struct fingerprint {
    double projections[PROJECTIONS];
    double norm;
};

ashlar_status take_fingerprint(struct solver *solver, struct fingerprint *print);

/* An estimate of the L2 distance between two rates, relative to the reference. */
double fingerprint_distance(const struct fingerprint *print, const struct fingerprint *reference);

/* Appends a row for each kernel: a copy of `labels`, with its times. */
ashlar_status time_kernels(struct solver *solver, double seconds, const json_t *labels, json_t *rows);
