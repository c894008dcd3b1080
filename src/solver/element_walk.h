/* Visits this rank's elements on the host, a few megabytes at a time. */
#pragma once

#include "solver/solver.h"

/* Arrays are [variable][node]. */
struct element_view {
    int32_t number;
    struct leaf leaf;
    double *state;
    const double *increment;
};

enum { READ_STATE = 1, READ_INCREMENT = 2, WRITE_STATE = 4 };

typedef ashlar_status element_visitor(const struct element_view *element, void *context);

/* Stops at the first failure. */
ashlar_status walk_elements(struct solver *solver, unsigned access, element_visitor *visit, void *context);
