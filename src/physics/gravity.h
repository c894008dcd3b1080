/* Gravity in a form that keeps an isothermal atmosphere at rest. There rho^ln [phi] = -[p], so these terms cancel the
 * pressure in each two-point flux. */
#pragma once

#include "physics/positivity.h"

/* Times the split operator and the normal between two nodes, this is the first one's share of J rho grad(phi). */
POINTWISE real gravity_between(struct point own, struct point other, real potential_jump, bool near)
{
    return R(0.5) * potential_jump * log_mean(own.density, other.density, own.log_density, other.log_density, near);
}

/* Adds the sum of those shares, and its work, to a volume term. */
POINTWISE struct state with_gravity(struct state volume, struct point q, struct vector weight)
{
    return with_mechanics(volume, add(vector_in(volume, MOMENTUM), weight),
                          volume.at[ENERGY] + dot(q.velocity, weight));
}

/* An exponential is no polynomial, so a mortar interpolates only the departure from the atmosphere that fits its large
 * face. A height is the potential less its mean over that face. */
struct atmosphere {
    real temperature; /* p / rho */
    real pressure;    /* at height 0 */
};

POINTWISE real stratification(struct atmosphere atmosphere, real height)
{
    return real_exp(-height / atmosphere.temperature);
}

/* Divides the states of a large face by their stratification. */
POINTWISE struct atmosphere remove_atmosphere(struct constants c, struct node_set face, const real *heights)
{
    const real share = R(1) / R(face.nodes);
    struct atmosphere atmosphere = {R(0), R(0)};
    real tallest = R(0);
    for (int node = 0; node < face.nodes; node++) {
        const struct point q = point_of(c, node_state(face, 0, node));
        atmosphere.temperature += share * q.pressure / q.density;
        tallest = real_max(tallest, real_abs(heights[node]));
    }
    /* A gas so cold that a face spans more than four scale heights is not at rest on this mesh. */
    atmosphere.temperature = real_max(atmosphere.temperature, R(0.5) * tallest);
    for (int node = 0; node < face.nodes; node++) {
        const struct state u = state_scale(R(1) / stratification(atmosphere, heights[node]), node_state(face, 0, node));
        atmosphere.pressure += share * point_of(c, u).pressure;
        set_node_state(face, 0, node, u);
    }
    return atmosphere;
}

/* The flux of that atmosphere. The large face gets its own in place of the projection of the small faces'. */
POINTWISE struct state atmosphere_flux(struct atmosphere atmosphere, real stratified, struct normal unit, real area)
{
    return with_mechanics(zero_state(), add_along(zero_vector(), atmosphere.pressure * stratified * area, unit), R(0));
}
