/* The exact volume of a hexahedron whose shape is a polynomial. Its J has the degree 3 N - 1 along each direction,
 * which the Lobatto nodes do not integrate. In 2D they do. */
#pragma once

#include "basis/basis.h"

enum { MAX_VOLUME_POINTS = (3 * MAX_DEGREE + 1) / 2 };
enum { MAX_VOLUME_NODES = MAX_VOLUME_POINTS * MAX_VOLUME_POINTS * MAX_VOLUME_POINTS };

/* A Gauss rule, with its workspace. */
struct volume_rule {
    int basis_points, points;
    double interpolation[MAX_VOLUME_POINTS * MAX_POINTS];
    double nodal_weights[MAX_NODES], weights[MAX_VOLUME_NODES];
    double gradients[9 * MAX_VOLUME_NODES];
};

void volume_rule_init(struct volume_rule *rule, const struct basis *basis);

/* The exact volume over the one that the nodes give, from gradients[direction][component][node] of x and from J. */
double volume_rule_correction(struct volume_rule *rule, const double *gradients, const double *jacobian);
