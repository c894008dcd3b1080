/* The entries of a state that diffuse, without the memory of the others. */
#pragma once

#include "physics/pointwise.h"

#if !HAS_VISCOSITY
enum { FIRST_DIFFUSED, DIFFUSED_END };
#endif
enum { DIFFUSED = DIFFUSED_END - FIRST_DIFFUSED };

struct diffused {
    real at[DIFFUSED];
};

POINTWISE void store_diffused(struct diffused *to, struct state values)
{
    UNROLL
    for (int v = 0; v < DIFFUSED; v++)
        to->at[v] = values.at[FIRST_DIFFUSED + v];
}

POINTWISE struct state plus_diffused(struct state sum, const struct diffused *values)
{
    UNROLL
    for (int v = 0; v < DIFFUSED; v++)
        sum.at[FIRST_DIFFUSED + v] += values->at[v];
    return sum;
}

POINTWISE void store_scaled(struct diffused *to, real factor, const struct diffused *values)
{
    UNROLL
    for (int v = 0; v < DIFFUSED; v++)
        to->at[v] = factor * values->at[v];
}
