/* A look at a case for what would quietly give another answer than was meant. Each of these is collective, and comes
 * after the first step is planned. */
#pragma once

#include "solver/solver.h"

/* Refuses given values that the boundary's type would drop, or cannot hold. */
ashlar_status review_boundaries(struct solver *solver);

/* Warns of shapes, mortars and boundary faces that are not what the case means. */
ashlar_status review_mesh(struct solver *solver);

/* Warns of an initial field with a large divergence. */
void review_field(struct solver *solver);

/* Warns of steps that are too long to be stable, or too short for single precision to register. */
ashlar_status review_steps(struct solver *solver);

/* After each step. Warns once of a shock, if the equations are for smooth flow. */
ashlar_status review_smoothness(struct solver *solver);
