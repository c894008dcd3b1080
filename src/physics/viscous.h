/* The viscous terms of the Navier-Stokes equations, for the method of Bassi and Rebay (1997).
 *
 * Halos and mortars move states, so everything here is kept in states. The diffused values, which are the velocity and
 * p/rho, stand in the places of the momentum and the energy. */
#pragma once

#include "physics/boundaries.h"

enum { STRESSES = DIMENSION * (DIMENSION + 1) / 2, FIRST_DIFFUSED = MOMENTUM };
static_assert(STRESSES + DIMENSION <= STRESS_LAYERS * VARIABLES, "the layers hold the viscous flux");

/* The symmetric stress tensor, and then the flux of energy. */
struct viscous_flux {
    struct state layers[STRESS_LAYERS];
};

/* Of the diffused values, along each axis. */
struct gradient {
    struct state along[DIMENSION];
};

POINTWISE struct state diffused_at(struct point q) { return with_mechanics(zero_state(), q.velocity, warmth_of(q)); }
POINTWISE struct state diffused_of(struct constants c, struct state u) { return diffused_at(point_of(c, u)); }

/* The place of the density is not in use, and is left alone. */
POINTWISE void add_to_diffused(struct state *sum, real weight, struct state values)
{
    UNROLL
    for (int v = FIRST_DIFFUSED; v < VARIABLES; v++)
        sum->at[v] += weight * values.at[v];
}

POINTWISE int stress_place(int i, int j) { return i == j ? i : DIMENSION - 1 + i + j; }

#define ENTRY(flux, place) (flux).layers[(place) / VARIABLES].at[(place) % VARIABLES]

POINTWISE struct viscous_flux viscous_flux_of(struct constants c, struct state values, struct gradient gradient)
{
    struct viscous_flux flux = {{zero_state(), zero_state()}};
    const real ratio = viscosity_ratio(c, values.at[ENERGY]);
    real expansion = R(0);
    UNROLL
    for (int i = 0; i < DIMENSION; i++)
        expansion += R(2.0 / 3) * gradient.along[i].at[MOMENTUM + i];
    UNROLL
    for (int i = 0; i < DIMENSION; i++) {
        real energy = c.conductivity * ratio * gradient.along[i].at[ENERGY];
        UNROLL
        for (int j = 0; j < DIMENSION; j++) {
            const real strain = gradient.along[i].at[MOMENTUM + j] + gradient.along[j].at[MOMENTUM + i];
            ENTRY(flux, stress_place(i, j)) = c.viscosity * ratio * (i == j ? strain - expansion : strain);
            energy += ENTRY(flux, stress_place(i, j)) * values.at[MOMENTUM + j];
        }
        ENTRY(flux, STRESSES + i) = energy;
    }
    return flux;
}

POINTWISE struct state viscous_flux_along(struct viscous_flux flux, struct normal n)
{
    struct vector traction;
    struct vector energy;
    UNROLL
    for (int i = 0; i < DIMENSION; i++) {
        struct vector row;
        UNROLL
        for (int j = 0; j < DIMENSION; j++)
            row.at[j] = ENTRY(flux, stress_place(i, j));
        traction.at[i] = along(row, n);
        energy.at[i] = ENTRY(flux, STRESSES + i);
    }
    return with_mechanics(zero_state(), traction, along(energy, n));
}

/* An open boundary that takes both the velocity and the shear from inside lets vortices grow, unless the flow carries
 * them out faster than they diffuse across the `depth` of a face node. Elsewhere a known exterior therefore gives the
 * velocity along the face. An inflow gives only its direction. */
POINTWISE struct vector open_velocity(real viscosity, struct boundary_rule rule, struct vector inner,
                                      struct state given, struct normal unit, real depth)
{
    if (rule.type == BOUNDARY_OUTFLOW)
        return inner;
    const struct vector outer = vector_in(given, VELOCITY);
    const real flow = along(outer, unit);
    const real factor = rule.type == BOUNDARY_INFLOW ? choose(flow < R(0), along(inner, unit) / flow, R(0)) : R(1);
    const mask flushed = given.at[DENSITY] * flow * depth > R(0.5) * viscosity;
    return add(inner, scale(choose(flushed, R(0), R(1)), tangential(subtract(scale(factor, outer), inner), unit)));
}

/* The diffused values on a boundary. `given` is the primitive state of the case's formulas, where it has one. No flow
 * crosses a wall, whatever its velocity. */
POINTWISE struct state boundary_values(struct constants c, struct boundary_rule rule, struct state inner,
                                       struct state given, struct normal unit, real depth)
{
    if (rule.viscous == VISCOUS_FREE)
        return with_vector(inner, MOMENTUM,
                           open_velocity(c.viscosity * viscosity_ratio(c, inner.at[ENERGY]), rule,
                                         vector_in(inner, MOMENTUM), given, unit, depth));
    const struct state outer = rule.viscous == VISCOUS_SLIP ? inner : diffused_at(point_of_primitives(c, given));
    if (rule.viscous == VISCOUS_GIVEN)
        return outer;
    return with_mechanics(outer, tangential(vector_in(outer, MOMENTUM), unit),
                          rule.isothermal ? outer.at[ENERGY] : inner.at[ENERGY]);
}

/* The viscous flux through a boundary, from the inner one along the unit normal. Of each value and its flux a boundary
 * prescribes just one, which keeps the scheme stable. */
POINTWISE struct state boundary_viscous_flux(struct constants c, struct boundary_rule rule, struct state flux,
                                             struct state inner, struct state given, struct normal unit)
{
    const struct vector traction = vector_in(flux, MOMENTUM);
    if (rule.viscous == VISCOUS_SLIP)
        return with_mechanics(flux, add_along(zero_vector(), along(traction, unit), unit), R(0));
    if (rule.viscous == VISCOUS_GIVEN)
        return flux;
    if (rule.viscous == VISCOUS_FREE) {
        const struct vector shear = tangential(traction, unit);
        return with_mechanics(flux, shear, dot(shear, vector_in(inner, MOMENTUM)));
    }
    const real work = dot(traction, tangential(vector_in(given, VELOCITY), unit));
    const real heat = flux.at[ENERGY] - dot(traction, vector_in(inner, MOMENTUM));
    return with_mechanics(flux, traction, rule.isothermal ? work + heat : work);
}
