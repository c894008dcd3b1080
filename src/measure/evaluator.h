/* The formulas of output in one element at a time. What they read is found at the nodes, and taken to the wanted points
 * before they run. */
#pragma once

#include "measure/quantities.h"

struct evaluator {
    struct measured element;
    struct columns columns;
    uint64_t inputs; /* as in a formula, of them all */
    unsigned needs;
    double *alphas;
    double shares[MOST_AVERAGES];
    double least[MAX_PRIMITIVES];
    double *at_nodes[EXTRA_COUNT];  /* NULL if no formula reads it */
    double *at_points[EXTRA_COUNT]; /* the same; the caller fills a surface's */
    double *primitives_at_points;
    struct range fetched;         /* a device takes long over each read, */
    double *means[MOST_AVERAGES]; /* so these hold some elements */
};

/* Collective. */
ashlar_status evaluator_create(struct solver *solver, struct columns columns, int most_points, struct pool *pool,
                               struct evaluator **result);

/* With a NULL `state` it reads the element's. */
ashlar_status evaluator_load(struct evaluator *evaluator, int32_t element, const double *state);

/* Fills values[column][node]. */
void evaluate_at_nodes(const struct evaluator *evaluator, double *values);

typedef void point_map(const void *context, const double *at_nodes, double *at_points);

/* Fills values[column][point]. `points` gives their number and coordinates. Beside a jump a polynomial swings below its
 * nodes, so a density or a pressure is kept above a tenth of its least there. */
void evaluate_at_points(const struct evaluator *evaluator, struct formula_points points, point_map *map,
                        const void *context, double *values);
