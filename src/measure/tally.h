/* A reduction over the mesh on its way. */
#pragma once

#include "mesh/mesh.h"

/* Extended precision keeps the round-off of sums over many nodes below that of the scheme. Minima are kept negated, and
 * a NaN as infinity, so that one maximum serves. */
struct tally {
    long double sum, largest;
};

#define EMPTY_TALLY ((struct tally){0, -INFINITY})

/* A sum of the values or their squares, or the largest of them or their negatives. */
void tally_add_part(struct tally *tally, enum reduction reduction, long double part);

void tally_add_element(struct tally *tally, enum reduction reduction, const struct mesh *mesh,
                       const struct shape *shape, const double *values);

/* Collective. */
void tallies_join(MPI_Comm comm, int count, struct tally *tallies);

double tally_result(struct tally tally, enum reduction reduction, double volume);
