/* Vectors of COMPONENTS numbers, states of VARIABLES numbers, and normals. The equations' header sets both sizes. */
#ifndef VARIABLES /* alone, it is compiled where the equations include it */
#include EQUATIONS_HEADER
#else
#pragma once

#include "physics/constants.h"

/* Whether the entry ENERGY holds rho theta or rho s, which struct point then has too. */
#ifndef EVOLVES_ENTROPY
#define EVOLVES_ENTROPY 0
#endif

struct vector {
    real at[COMPONENTS];
};

/* Conserved variables, primitive variables or a flux. */
struct state {
    real at[VARIABLES];
};

enum { ANY_DIRECTION = -1 };

/* On Cartesian meshes `axis` is known at compile time, and the products with the other components vanish. So is the
 * `factor` on the direction, which costs nothing where it comes to 1. */
struct normal {
    struct vector direction;
    int axis;
    scalar factor;
};

/* What the summary integrates or bounds. */
struct diagnostics {
    real density, pressure, speed, kinetic_energy, entropy;
    struct state entropy_variables; /* the entropy's gradient in the conserved variables */
};

#define RAMP(x, start, end) clamp(((x)-R(start)) * R(1 / ((double)(end) - (start))), R(0), R(1))

POINTWISE struct vector add(struct vector a, struct vector b)
{
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        a.at[k] += b.at[k];
    return a;
}

POINTWISE struct vector subtract(struct vector a, struct vector b)
{
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        a.at[k] -= b.at[k];
    return a;
}

POINTWISE struct vector scale(real factor, struct vector a)
{
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        a.at[k] *= factor;
    return a;
}

POINTWISE struct vector combine(real weight_a, struct vector a, real weight_b, struct vector b)
{
    return add(scale(weight_a, a), scale(weight_b, b));
}

POINTWISE struct vector vector_mean(struct vector a, struct vector b) { return scale(R(0.5), add(a, b)); }

POINTWISE real dot(struct vector a, struct vector b)
{
    real sum = a.at[0] * b.at[0];
    UNROLL
    for (int k = 1; k < COMPONENTS; k++)
        sum += a.at[k] * b.at[k];
    return sum;
}

POINTWISE real squared_length(struct vector a) { return dot(a, a); }

POINTWISE struct vector zero_vector(void) { return (struct vector){{R(0)}}; }

POINTWISE struct normal normal_of(struct vector direction) { return (struct normal){direction, ANY_DIRECTION, 1}; }
POINTWISE struct normal unit_normal(int axis) { return (struct normal){zero_vector(), axis, 1}; }

POINTWISE struct normal times(scalar factor, struct normal n)
{
    n.factor *= factor;
    return n;
}

/* a . n */
POINTWISE real along(struct vector a, struct normal n)
{
    if (n.axis != ANY_DIRECTION)
        return n.factor * a.at[n.axis];
    real sum = a.at[0] * n.direction.at[0];
    UNROLL
    for (int k = 1; k < DIMENSION; k++)
        sum += a.at[k] * n.direction.at[k];
    return n.factor * sum;
}

/* a + amount n */
POINTWISE struct vector add_along(struct vector a, real amount, struct normal n)
{
    amount *= n.factor;
    UNROLL
    for (int k = 0; k < DIMENSION; k++) {
        if (n.axis == ANY_DIRECTION)
            a.at[k] += amount * n.direction.at[k];
        else if (n.axis == k)
            a.at[k] += amount;
    }
    return a;
}

/* Takes a unit normal. */
POINTWISE struct vector tangential(struct vector a, struct normal n) { return add_along(a, -along(a, n), n); }

POINTWISE struct vector vector_in(struct state u, int first)
{
    struct vector a;
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        a.at[k] = u.at[first + k];
    return a;
}

POINTWISE struct state with_vector(struct state u, int first, struct vector a)
{
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        u.at[first + k] = a.at[k];
    return u;
}

POINTWISE struct state zero_state(void) { return (struct state){{R(0)}}; }

POINTWISE struct state state_scale(real factor, struct state u)
{
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] *= factor;
    return u;
}

/* sum + factor u */
POINTWISE struct state state_add(struct state sum, real factor, struct state u)
{
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        sum.at[v] += factor * u.at[v];
    return sum;
}

POINTWISE struct state state_jump(struct state left, struct state right) { return state_add(right, R(-1), left); }

POINTWISE struct state state_mean(struct state a, struct state b) { return state_scale(R(0.5), state_add(a, R(1), b)); }

POINTWISE struct state state_choose(mask condition, struct state a, struct state b)
{
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        a.at[v] = choose(condition, a.at[v], b.at[v]);
    return a;
}
#endif
