/* From a position to a point of the reference element, and from there to the nodes. */
#pragma once

#include "basis/basis.h"

#include <stdbool.h>

/* Improves `reference` until coordinates[component][node] map it to the position. It fails if that is well outside. */
bool invert_map(int dimension, const struct basis *basis, const double *coordinates, const double position[3],
                double reference[3]);

/* The weights of the nodes in a value at a reference point. */
void nodal_weights(int dimension, const struct basis *basis, const double reference[3], double *weights);
