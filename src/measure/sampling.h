/* The solution at given points. The nodal primitive variables are what is interpolated. */
#pragma once

#include "solver/solver.h"

/* The points origin + i steps[0] + j steps[1]. The two steps are at right angles. */
struct lattice {
    double origin[3], steps[2][3];
    int counts[2];
};

#define NO_OWNER INT64_MAX

/* Arrays over the points, with i fastest. */
struct samples {
    int count, fields;
    int64_t *owners; /* tells the elements apart; NO_OWNER outside the mesh */
    double *values;  /* [point][field]; NaN outside the mesh */
};

/* Collective, and every rank gets the result. Without a formula the fields are the primitive variables. A point on a
 * face belongs to the element that comes first. */
ashlar_status sample_lattice(struct solver *solver, const struct lattice *lattice, const struct formula *formula,
                             struct pool *pool, struct samples *samples);

void lattice_point(const struct lattice *lattice, int i, int j, double position[3]);

/* Beside a jump a polynomial swings below its nodes. Output keeps a primitive variable above
 * this: a tenth of the least node for a density or a pressure, and -infinity for the others. */
double least_shown(const struct equations *equations, int variable, int nodes, const double *values);
