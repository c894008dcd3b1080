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
                          EVOLVES_ENTROPY ? volume.at[ENERGY] : volume.at[ENERGY] + dot(q.velocity, weight));
}

/* The gas's own potential jumps at faces, and each side takes half of that. `normal` and `mass_flux` point outward. */
POINTWISE struct state with_potential_jump(struct state sum, real density, real mass_flux, struct vector normal,
                                           real jump)
{
    return with_mechanics(sum, add(vector_in(sum, MOMENTUM), scale(R(0.5) * density * jump, normal)),
                          EVOLVES_ENTROPY ? sum.at[ENERGY] : sum.at[ENERGY] + R(0.5) * mass_flux * jump);
}

/* Between two subcells, the dissipation must not see the part of their jump that gravity holds up. So the lower state
 * is thinned by that part before the flux is taken, and what it lost is added as a plain flux, interpolated to the
 * edge. The factor is 1 for a uniform gas, however cold. `rise` is the right node's potential less the left one's. */
struct thinning {
    real left, right;
};

POINTWISE struct thinning thinning_between(struct point left, struct point right, real rise)
{
    const real atmosphere = real_exp(-real_abs(rise) / real_max(warmth_of(left), warmth_of(right)));
    const real ratio = right.pressure / left.pressure;
    return (struct thinning){choose(rise > R(0), clamp(ratio, atmosphere, R(1)), R(1)),
                             choose(rise < R(0), clamp(R(1) / ratio, atmosphere, R(1)), R(1))};
}

/* A neighbour's primitive variables, carried to a node's height in the same way. At rest they are the node's own. */
POINTWISE struct state carried_to(struct point own, struct point other, real rise)
{
    const struct thinning thinning = thinning_between(own, other, rise);
    const real factor = thinning.right / thinning.left;
    struct state w = scale_densities(factor, primitives_of(other));
    w.at[PRESSURE] *= factor;
    return w;
}

/* Completes the fluxes of the thinned states, and gives each subcell its weight. `edge` is the share of the way from
 * the left node to the right one at which they meet. */
POINTWISE struct face_flux with_subcell_gravity(struct constants c, struct face_flux flux, struct point left,
                                                struct point right, struct thinning thinning, real rise, scalar edge,
                                                struct normal unit, real area)
{
    const struct state lost =
        state_add(state_scale(area * (R(1) - edge) * (R(1) - thinning.left), flux_of_gas(c, left, unit)),
                  area * edge * (R(1) - thinning.right), flux_of_gas(c, right, unit));
    const real weight = R(2) * area * gravity_between(with_logarithms(left), with_logarithms(right), rise, false);
    return (struct face_flux){
        with_gravity(state_add(flux.left, R(1), lost), left, add_along(zero_vector(), weight * edge, unit)),
        with_gravity(state_add(flux.right, R(1), lost), right, add_along(zero_vector(), weight * (edge - R(1)), unit))};
}

enum { SQUARINGS = 8 }; /* (1 + x/256)^256 is near enough to exp(x) */

/* From the state at any node of an element, its height, and the shock variable at its lowest and highest node. */
POINTWISE real stratification_slope(struct constants c, struct state u, real height, real at_bottom, real at_top)
{
    const real scale_heights = divide(height, warmth_of(point_of(c, u)));
    const mask tall = (scale_heights > R(0.03)) & (at_bottom > at_top) & (at_top > R(0));
    if (!any_lane(tall))
        return R(0);
    const real exponent = real_min(real_log(divide(at_bottom, at_top)), real_min(R(4) * scale_heights, R(8)));
    return choose(tall, divide(exponent * R(1.0 / (1 << SQUARINGS)), height), R(0));
}

POINTWISE real without_stratification(real value, real slope, real above_bottom)
{
    real factor = R(1) + slope * above_bottom;
    UNROLL
    for (int i = 0; i < SQUARINGS; i++)
        factor *= factor;
    return value * factor;
}

/* Takes an atmosphere's exponential out of the shock variable, as far as the values have one, so that a tall element
 * does not look rough. */
POINTWISE void remove_stratification(struct constants c, struct state u, int nodes, const real *potential, real *values)
{
    real bottom = potential[0];
    real top = bottom;
    real at_bottom = values[0];
    real at_top = at_bottom;
    for (int node = 1; node < nodes; node++) {
        at_bottom = choose(potential[node] < bottom, values[node], at_bottom);
        at_top = choose(potential[node] > top, values[node], at_top);
        bottom = real_min(bottom, potential[node]);
        top = real_max(top, potential[node]);
    }
    const real slope = stratification_slope(c, u, top - bottom, at_bottom, at_top);
    if (any_lane(slope > R(0)))
        for (int node = 0; node < nodes; node++)
            values[node] = without_stratification(values[node], slope, potential[node] - bottom);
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

/* Divides the gas of a large face by their stratification. */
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
        const struct state u =
            scale_gas(c, R(1) / stratification(atmosphere, heights[node]), node_state(face, 0, node));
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
