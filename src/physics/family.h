/* Moves the solution between a parent element and its children. u is interpolated or projected, which keeps a constant.
 * On a curved mesh its mean is then restored, which conserves, as a family has its parent's volume.
 * One thread does a whole family, on the host or on a GPU, so `real` is a scalar here. */
#pragma once

#include "physics/lines.h"
#include "physics/positivity.h"

enum { FAMILY_SIZE = 1 << DIMENSION };

/* Values are [element][component][node]. Only a state is limited. */
struct family {
    int points, width;
    const real *operators; /* [half][row][column]: to_half to split, and from_half to merge */
    const real *weights;   /* [node] */
    const real *jacobians; /* [parent, then each child][node], in any unit; NULL on a Cartesian mesh */
    bool limited;
    struct floors floors;
    real *parent, *children;
};

POINTWISE int family_nodes(const struct family *family)
{
    return family->points * family->points * (DIMENSION == 3 ? family->points : 1);
}

/* The parent, or the children. */
struct generation {
    int count;
    real *values;
    const real *jacobians;
};

POINTWISE struct generation generation_of(const struct family *family, bool children)
{
    const struct generation generation = {
        children ? (int)FAMILY_SIZE : 1,
        children ? family->children : family->parent,
        family->jacobians && children ? &family->jacobians[family_nodes(family)] : family->jacobians,
    };
    return generation;
}

/* The mean of a component less `offset`, which is one of its values: the sums' round-off then spares a constant. On a
 * Cartesian mesh the operators keep the mean themselves, and this is 0. */
POINTWISE real mean_above(const struct family *family, struct generation members, int component, real offset)
{
    if (!members.jacobians)
        return R(0);
    const int nodes = family_nodes(family);
    real sum = R(0);
    real volume = R(0);
    for (int member = 0; member < members.count; member++)
        for (int node = 0; node < nodes; node++) {
            const real weight = family->weights[node] * members.jacobians[member * nodes + node];
            sum += weight * (members.values[(member * family->width + component) * nodes + node] - offset);
            volume += weight;
        }
    return sum / volume;
}

POINTWISE void restore_mean(const struct family *family, struct generation members, int component, real offset,
                            real mean_before)
{
    const int nodes = family_nodes(family);
    const real shift = mean_before - mean_above(family, members, component, offset);
    for (int member = 0; members.jacobians && member < members.count; member++)
        for (int node = 0; node < nodes; node++)
            members.values[(member * family->width + component) * nodes + node] += shift;
}

/* Applies a child's operators along each direction, in place. */
POINTWISE void transform(const struct family *family, int child, real *values)
{
    const int points = family->points;
    const int nodes = family_nodes(family);
    for (int k = 0, stride = 1; k < DIMENSION; k++, stride *= points)
        transform_lines(points, nodes, stride, &family->operators[(child >> k & 1) * points * points], values);
}

/* The elements share one mean and one factor. */
POINTWISE void limit_elements(struct constants c, struct floors floors, int count, int nodes, const real *weights,
                              const real *jacobians, real *states)
{
    const struct node_set set = {states, count, nodes, VARIABLES * nodes, 1, nodes};
    if (any_below(c, floors, set))
        limit(c, floors, true, mean_of_elements(set, weights, jacobians, false), set);
}

POINTWISE void limit_members(struct constants c, const struct family *family, struct generation members)
{
    if (family->limited)
        limit_elements(c, family->floors, members.count, family_nodes(family), family->weights, members.jacobians,
                       members.values);
}

POINTWISE void split_family(struct constants c, const struct family *family)
{
    const int nodes = family_nodes(family);
    const struct generation children = generation_of(family, true);
    for (int v = 0; v < family->width; v++) {
        const real offset = family->parent[v * nodes];
        for (int child = 0; child < FAMILY_SIZE; child++) {
            real *values = &family->children[(child * family->width + v) * nodes];
            for (int node = 0; node < nodes; node++)
                values[node] = family->parent[v * nodes + node];
            transform(family, child, values);
        }
        restore_mean(family, children, v, offset, mean_above(family, generation_of(family, false), v, offset));
    }
    limit_members(c, family, children);
}

/* Overwrites `children`. */
POINTWISE void merge_family(struct constants c, const struct family *family)
{
    const int nodes = family_nodes(family);
    const struct generation parent = generation_of(family, false);
    for (int v = 0; v < family->width; v++) {
        const real offset = family->children[v * nodes];
        const real mean_before = mean_above(family, generation_of(family, true), v, offset);
        real *sum = &family->parent[v * nodes];
        for (int child = 0; child < FAMILY_SIZE; child++) {
            real *values = &family->children[(child * family->width + v) * nodes];
            transform(family, child, values);
            for (int node = 0; node < nodes; node++)
                sum[node] = (child > 0 ? sum[node] : R(0)) + values[node];
        }
        restore_mean(family, parent, v, offset, mean_before);
    }
    limit_members(c, family, parent);
}
