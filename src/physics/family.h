/* Moves the solution between a parent element and its children. J u is interpolated or projected, which conserves on
 * curved meshes too. One thread does a whole family, on the host or on a GPU, so `real` is a scalar here. */
#pragma once

#include "physics/lines.h"
#include "physics/positivity.h"

enum { FAMILY_SIZE = 1 << DIMENSION };

/* Values are [element][component][node]. Only a state is limited. */
struct family {
    int points, width;
    const real *operators; /* [half][row][column]: to_half to split, and from_half to merge */
    const real *weights;   /* [node] */
    const real *jacobians; /* [parent, then each child][node]; NULL on a Cartesian mesh */
    bool limited;
    struct floors floors;
    real *parent, *children;
};

POINTWISE int family_nodes(const struct family *family)
{
    return family->points * family->points * (DIMENSION == 3 ? family->points : 1);
}

/* Member 0 is the parent. Only ratios matter. */
POINTWISE real family_jacobian(const struct family *family, int member, int node)
{
    return family->jacobians ? family->jacobians[member * family_nodes(family) + node]
           : member == 0     ? R(FAMILY_SIZE)
                             : R(1);
}

/* Applies a child's operators along each direction, in place. */
POINTWISE void transform(const struct family *family, int child, real *values)
{
    const int points = family->points;
    const int nodes = family_nodes(family);
    for (int k = 0, stride = 1; k < DIMENSION; k++, stride *= points)
        transform_lines(points, nodes, stride, &family->operators[(child >> k & 1) * points * points], values);
}

/* The new elements share one mean and one factor. */
POINTWISE void limit_members(struct constants c, const struct family *family, int first_member, int count, real *states)
{
    const int nodes = family_nodes(family);
    const struct node_set set = {states, count, nodes, VARIABLES * nodes, 1, nodes};
    if (!family->limited || !any_below(c, family->floors, set))
        return;
    const real *jacobians = family->jacobians ? &family->jacobians[first_member * nodes] : NULL;
    limit(c, family->floors, true, mean_of_elements(set, family->weights, jacobians, false), set);
}

POINTWISE void split_family(struct constants c, const struct family *family)
{
    const int nodes = family_nodes(family);
    for (int child = 0; child < FAMILY_SIZE; child++)
        for (int v = 0; v < family->width; v++) {
            real *values = &family->children[(child * family->width + v) * nodes];
            for (int node = 0; node < nodes; node++)
                values[node] = family->parent[v * nodes + node] * family_jacobian(family, 0, node);
            transform(family, child, values);
            for (int node = 0; node < nodes; node++)
                values[node] /= R(FAMILY_SIZE) * family_jacobian(family, 1 + child, node);
        }
    limit_members(c, family, 1, FAMILY_SIZE, family->children);
}

/* It uses the children up. */
POINTWISE void merge_family(struct constants c, const struct family *family)
{
    const int nodes = family_nodes(family);
    for (int v = 0; v < family->width; v++) {
        real *sum = &family->parent[v * nodes];
        for (int child = 0; child < FAMILY_SIZE; child++) {
            real *values = &family->children[(child * family->width + v) * nodes];
            for (int node = 0; node < nodes; node++)
                values[node] *= family_jacobian(family, 1 + child, node);
            transform(family, child, values);
            for (int node = 0; node < nodes; node++)
                sum[node] = (child > 0 ? sum[node] : R(0)) + values[node];
        }
        for (int node = 0; node < nodes; node++)
            sum[node] *= R(FAMILY_SIZE) / family_jacobian(family, 0, node);
    }
    limit_members(c, family, 0, 1, family->parent);
}
