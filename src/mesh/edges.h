#pragma once

#include <math.h>

/* Of those at an element's first corner, from its coordinates[dimension][points^dimension]. */
static inline double shortest_edge(int dimension, int points, const double *coordinates)
{
    const int nodes = points * points * (dimension == 3 ? points : 1);
    double shortest = INFINITY;
    for (int stride = 1; stride < nodes; stride *= points) {
        double length = 0;
        for (int m = 0; m < dimension; m++)
            length = hypot(length, coordinates[m * nodes + (points - 1) * stride] - coordinates[m * nodes]);
        shortest = fmin(shortest, length);
    }
    return shortest;
}
