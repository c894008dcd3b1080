/* Work along the lines of a batch of elements, one direction at a time. */
#pragma once

#include "cpu/elements/metrics.h"

/* The nodes of a batch, and the direction that is being worked on. On a Cartesian mesh `axis` is that direction,
 * fluxes take the unit normal, and `area` scales them. */
struct sweep {
    int32_t batch;
    int direction, axis;
    real area;
    const struct metric *metrics;
    const struct point *at;
    struct state *residual;
};

POINTWISE struct sweep sweep_of(const struct cpu *cpu, int32_t batch, int direction, int axis)
{
    return (struct sweep){batch,
                          direction,
                          axis,
                          axis == ANY_DIRECTION ? R(1) : area_of(cpu, batch, direction),
                          axis == ANY_DIRECTION ? metrics_of(cpu, direction) : NULL,
                          cpu->work.points,
                          cpu->work.residual};
}

#define ALONG_AXIS(axis, statement)                                  \
    do {                                                             \
        const struct sweep sweep = sweep_of(cpu, batch, axis, axis); \
        statement;                                                   \
    } while (0)

/* Runs a statement with the `sweep` of one direction of `batch`. On a Cartesian mesh each axis gets code of its own. */
#define ONE_SWEEP(direction, statement)                                                \
    do {                                                                               \
        if (!cpu->view.cartesian) {                                                    \
            const struct sweep sweep = sweep_of(cpu, batch, direction, ANY_DIRECTION); \
            statement;                                                                 \
        } else if ((direction) == 0) {                                                 \
            ALONG_AXIS(0, statement);                                                  \
        } else if (DIMENSION == 2 || (direction) == 1) {                               \
            ALONG_AXIS(1, statement);                                                  \
        } else {                                                                       \
            ALONG_AXIS(DIMENSION - 1, statement);                                      \
        }                                                                              \
    } while (0)

#define EACH_SWEEP(statement)                                       \
    do {                                                            \
        for (int direction = 0; direction < DIMENSION; direction++) \
            ONE_SWEEP(direction, statement);                        \
    } while (0)

/* The same with some `lines` at a time. In 3D a plane of nodes has its lines along x and then those along y, while it
 * is in the first-level cache. Each node still sees the directions in order. */
#define EACH_SWEEP_BY_PLANES(points, statement)                                                                    \
    do {                                                                                                           \
        const int in_planes = DIMENSION == 3 ? 2 * (points) : DIMENSION - 1;                                       \
        for (int part = 0; part <= in_planes; part++) {                                                            \
            const int direction = part < in_planes ? part % 2 : DIMENSION - 1;                                     \
            const struct range lines = part < in_planes ? (struct range){part / 2 * (points), points}              \
                                                        : (struct range){0, integer_power(points, DIMENSION - 1)}; \
            ONE_SWEEP(direction, statement);                                                                       \
        }                                                                                                          \
    } while (0)

POINTWISE struct normal normal_at(struct sweep sweep, ptrdiff_t node)
{
    return sweep.axis == ANY_DIRECTION ? normal_of(vector_of(sweep.metrics[node])) : unit_normal(sweep.axis);
}

POINTWISE struct normal normal_between(struct sweep sweep, int a, int b)
{
    if (sweep.axis != ANY_DIRECTION)
        return unit_normal(sweep.axis);
    return normal_of(vector_mean(vector_of(sweep.metrics[a]), vector_of(sweep.metrics[b])));
}

/* A two-point flux is linear in its normal. So its weight can take the 1/2 of {Ja}, and the 1/2 of its own means. */
POINTWISE struct normal pair_normal(struct normal a, struct normal b)
{
    return times(2, a.axis == ANY_DIRECTION ? normal_of(add(a.direction, b.direction)) : a);
}

POINTWISE real pair_weight(struct sweep sweep, scalar weight)
{
    return sweep.axis == ANY_DIRECTION ? splat(weight / 4) : weight / 2 * sweep.area;
}

POINTWISE real weight_for(struct sweep sweep, scalar weight)
{
    return sweep.axis == ANY_DIRECTION ? splat(weight) : weight * sweep.area;
}

/* Between the subcells of the nodes i and i + 1 of a line. */
POINTWISE struct packed_normal subcell_normal(const struct cpu *cpu, int points, struct sweep sweep, int first, int i)
{
    struct packed_normal result = {.area = sweep.area};
    if (sweep.axis != ANY_DIRECTION) {
        result.unit.at[sweep.axis] = R(1);
        return result;
    }
    struct vector normal = zero_vector();
    for (int j = 0; j < points; j++)
        normal = add(normal, scale(splat(OPERATOR(cpu->view.to_subcells)[i * points + j]),
                                   vector_of(sweep.metrics[first + j * integer_power(points, sweep.direction)])));
    result.area = real_sqrt(squared_length(normal));
    for (int m = 0; m < DIMENSION; m++)
        result.unit.at[m] = normal.at[m] * (R(1) / result.area);
    return result;
}
