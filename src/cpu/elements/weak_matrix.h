/* The weak derivative along a line of nodes. The matrix changes its sign when the line is reversed, so the even and odd
 * parts of the fluxes give two nodes at a time. */
#pragma once

#include "cpu/layout/view.h"

/* Runs a statement with a constant `points`, so that a line can stay in registers. */
#define POINTS_CASE(count, statement) \
    case count: {                     \
        const int points = count;     \
        statement;                    \
    } break;
#define WITH_CONSTANT_POINTS(statement) \
    switch (cpu->points) {              \
    default:                            \
        POINTS_CASE(2, statement)       \
        POINTS_CASE(3, statement)       \
        POINTS_CASE(4, statement)       \
        POINTS_CASE(5, statement)       \
        POINTS_CASE(6, statement)       \
        POINTS_CASE(7, statement)       \
        POINTS_CASE(8, statement)       \
        POINTS_CASE(9, statement)       \
        POINTS_CASE(10, statement)      \
    }
static_assert(MAX_POINTS == 10, "each has a case");

/* The nodes that a multiple of the derivative is added to, or that are set to it. Strides count numbers. */
struct weak_line {
    real *first;
    ptrdiff_t stride;
    real factor;
    bool adding;
};

POINTWISE void apply_to_variable(int points, const scalar *folded, int v, const real *restrict fluxes, ptrdiff_t stride,
                                 struct weak_line to)
{
    const int last = points - 1;
    real even[(MAX_POINTS + 1) / 2];
    real odd[MAX_POINTS / 2];
    even[last / 2] = fluxes[last / 2 * stride + v];
    UNROLL
    for (int j = 0; j < points / 2; j++) {
        even[j] = fluxes[j * stride + v] + fluxes[(last - j) * stride + v];
        odd[j] = fluxes[j * stride + v] - fluxes[(last - j) * stride + v];
    }
    UNROLL
    for (int i = 0; 2 * i < points; i++) {
        const scalar *row = &folded[i * points];
        real of_even = row[0] * even[0];
        real of_odd = row[last] * odd[0];
        UNROLL
        for (int j = 1; 2 * j < points; j++) {
            of_even += row[j] * even[j];
            if (2 * j < last)
                of_odd += row[last - j] * odd[j];
        }
        real *lower = &to.first[i * to.stride + v];
        real *upper = &to.first[(last - i) * to.stride + v];
        *lower = (to.adding ? *lower : R(0)) + to.factor * (of_odd + of_even);
        if (2 * i < last)
            *upper = (to.adding ? *upper : R(0)) + to.factor * (of_odd - of_even);
    }
}

/* `points` must be a constant. */
POINTWISE void apply_weak_matrix(int points, const struct cpu *cpu, int variables, const real *fluxes, ptrdiff_t stride,
                                 struct weak_line to)
{
    if (points == SHORT_LINE) {
        UNROLL
        for (int v = 0; v < variables; v++)
            apply_to_variable(SHORT_LINE, cpu->folded_weak, v, fluxes, stride, to);
    } else {
        NEVER_UNROLL
        for (int v = 0; v < variables; v++)
            apply_to_variable(points, cpu->folded_weak, v, fluxes, stride, to);
    }
}
