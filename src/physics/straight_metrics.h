/* The metrics of an element with straight edges, from the terms of its map (mesh/geometry/multilinear.h).
 *     Ja^1 = dx/d eta  x  dx/d zeta, and so on in turn */
#pragma once

#include "physics/instance.h"

/* A map is stored as [set of axes, from 1][component], and then 1 if the element is straight or else 0. */
enum { STRAIGHT_FLAG = ((1 << DIMENSION) - 1) * DIMENSION };

POINTWISE int next_axis(int axis) { return axis + 1 < DIMENSION ? axis + 1 : 0; }
POINTWISE real map_term(const real *map, int set, int m) { return map[(set - 1) * DIMENSION + m]; }

/* The two tangents across a line of nodes, each at its middle and per unit along it. 2D has only the first. */
struct line_tangents {
    struct vector middle[2], slope[2];
};

/* `next` and `last` are the line's reference coordinates along the axes that follow its direction. */
POINTWISE struct line_tangents line_tangents_of(const real *map, int direction, scalar next, scalar last)
{
    const int own = 1 << direction;
    const int all = (1 << DIMENSION) - 1;
    struct line_tangents line = {{zero_vector(), zero_vector()}, {zero_vector(), zero_vector()}};
    UNROLL
    for (int i = 0; i < DIMENSION - 1; i++) {
        const int axis = 1 << (i ? next_axis(next_axis(direction)) : next_axis(direction));
        UNROLL
        for (int m = 0; m < DIMENSION; m++) {
            line.middle[i].at[m] = map_term(map, axis, m);
            line.slope[i].at[m] = map_term(map, axis | own, m);
            if (DIMENSION == 3) {
                line.middle[i].at[m] += (i ? next : last) * map_term(map, all - own, m);
                line.slope[i].at[m] += (i ? next : last) * map_term(map, all, m);
            }
        }
    }
    return line;
}

/* Ja of a direction, from the tangents along the axes that follow it. */
POINTWISE struct vector metric_of_tangents(struct vector a, struct vector b, int direction)
{
    struct vector metric = zero_vector();
#if DIMENSION == 2
    metric.at[0] = direction ? -a.at[1] : a.at[1];
    metric.at[1] = direction ? a.at[0] : -a.at[0];
#else
    UNROLL
    for (int m = 0; m < 3; m++)
        metric.at[m] = a.at[(m + 1) % 3] * b.at[(m + 2) % 3] - a.at[(m + 2) % 3] * b.at[(m + 1) % 3];
#endif
    return metric;
}

/* Across a line, at this reference coordinate along it. */
POINTWISE struct vector tangent_at(struct line_tangents line, int i, scalar place)
{
    return add(line.middle[i], scale(splat(place), line.slope[i]));
}

/* Ja of the line's direction. */
POINTWISE struct vector metric_on_line(struct line_tangents line, int direction, scalar place)
{
    return metric_of_tangents(tangent_at(line, 0, place), tangent_at(line, 1, place), direction);
}
