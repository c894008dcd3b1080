/* Boxes along the axes, for searching. */
#pragma once

#include <math.h>
#include <stdbool.h>

struct bounding_box {
    double lower[3], upper[3];
};

static inline struct bounding_box no_bounds(void)
{
    return (struct bounding_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void widen_bounds(struct bounding_box *box, int axis, double value)
{
    box->lower[axis] = value < box->lower[axis] ? value : box->lower[axis];
    box->upper[axis] = value > box->upper[axis] ? value : box->upper[axis];
}

/* Takes in coordinates[component][node]. In 2D, z is 0. */
static inline void include_nodes(struct bounding_box *box, int dimension, int nodes, const double *coordinates)
{
    for (int m = 0; m < 3; m++)
        for (int node = 0; node < nodes; node++)
            widen_bounds(box, m, m < dimension ? coordinates[m * nodes + node] : 0);
}

static inline bool within_bounds(const struct bounding_box *box, const double point[3])
{
    bool inside = true;
    for (int m = 0; m < 3; m++)
        inside &= point[m] >= box->lower[m] && point[m] <= box->upper[m];
    return inside;
}

static inline void include_box(struct bounding_box *box, struct bounding_box other)
{
    for (int m = 0; m < 3; m++) {
        box->lower[m] = fmin(box->lower[m], other.lower[m]);
        box->upper[m] = fmax(box->upper[m], other.upper[m]);
    }
}

static inline bool boxes_touch(const struct bounding_box *a, const struct bounding_box *b)
{
    bool touch = true;
    for (int m = 0; m < 3; m++)
        touch &= a->lower[m] <= b->upper[m] && b->lower[m] <= a->upper[m];
    return touch;
}
