/* What is common to all gases. Their header includes this after it has defined
 * - struct point, with the members density, velocity, pressure and energy (total, per volume)
 * - GASES, and the indices DENSITY (the first of that many), MOMENTUM and ENERGY
 * - PRESSURE, an index among the primitive variables
 * - gamma_of, the ratio of specific heats at a point */
#ifndef VARIABLES /* alone, it is compiled where the equations include it */
#include EQUATIONS_HEADER
#else
#pragma once

#include "physics/log_mean.h"

#define IS_GAS 1

POINTWISE struct state with_mechanics(struct state u, struct vector momentum, real energy)
{
    u.at[ENERGY] = energy;
    return with_vector(u, MOMENTUM, momentum);
}

POINTWISE struct state with_added_energy(struct state u, real energy)
{
    u.at[ENERGY] += energy;
    return u;
}

/* A point consists of reals. */
POINTWISE struct point point_choose(mask condition, struct point a, struct point b)
{
    enum { COUNT = sizeof(struct point) / sizeof(real) };
    UNROLL
    for (int i = 0; i < COUNT; i++)
        ((real *)&a)[i] = choose(condition, ((real *)&a)[i], ((real *)&b)[i]);
    return a;
}

/* The total density of a state, or the mass flux of a flux. */
POINTWISE real mass_in(struct state u)
{
    real mass = u.at[DENSITY];
    UNROLL
    for (int k = 1; k < GASES; k++)
        mass += u.at[DENSITY + k];
    return mass;
}

POINTWISE struct vector velocity_in(struct state u) { return scale(reciprocal(mass_in(u)), vector_in(u, MOMENTUM)); }

POINTWISE real kinetic_energy(struct point q) { return R(0.5) * q.density * squared_length(q.velocity); }

POINTWISE real kinetic_energy_in(struct state u) { return R(0.5) * dot(vector_in(u, MOMENTUM), velocity_in(u)); }

/* Every variable enters the pressure or the energy, so a NaN in any of them shows here. */
POINTWISE mask is_physical(struct point q)
{
    const mask physical = is_positive_and_finite(q.density) & is_positive_and_finite(q.pressure);
    return EVOLVES_ENTROPY ? physical & is_positive_and_finite(q.energy) : physical;
}

/* The temperature, times the gas constant. */
POINTWISE real p_over_rho(struct point q) { return q.pressure * reciprocal(q.density); }

/* `w` holds primitive variables, which begin with the densities. */
POINTWISE struct state scale_densities(real factor, struct state w)
{
    UNROLL
    for (int k = 0; k < GASES; k++)
        w.at[k] *= factor;
    return w;
}

POINTWISE real flow_speed(struct constants c, struct point q, struct normal n) { return along(q.velocity, n); }

POINTWISE real squared_sound_speed(struct constants c, struct point q)
{
    /* The reciprocal is the one that gave the velocity. */
    return gamma_of(c, q) * q.pressure * reciprocal(q.density);
}

/* (p_L v_R + p_R v_L) . n / 2 */
POINTWISE real pressure_work(struct point left, struct point right, struct normal n)
{
    const struct normal half = times(0.5, n);
    return left.pressure * along(right.velocity, half) + right.pressure * along(left.velocity, half);
}

/* Ranocha (2018): conserves entropy, and preserves kinetic energy and pressure equilibrium. `partial` holds the fluxes
 * of the partial densities, `mass` their sum, and `thermal_energy` is a mean per mass. */
POINTWISE struct state ranocha_flux(struct point left, struct point right, struct normal n, struct state partial,
                                    real mass, real thermal_energy)
{
    const struct vector convected = scale(R(0.5) * mass, add(left.velocity, right.velocity));
    const real specific_energy = R(0.5) * dot(left.velocity, right.velocity) + thermal_energy;
    return with_mechanics(partial, add_along(convected, left.pressure + right.pressure, times(0.5, n)),
                          mass * specific_energy + pressure_work(left, right, n));
}

/* Chandrashekar (2013): conserves entropy and preserves kinetic energy. */
POINTWISE struct state chandrashekar_flux(struct point left, struct point right, struct normal n, struct state partial,
                                          real mass, real thermal_energy, real pressure)
{
    const struct vector velocity = vector_mean(left.velocity, right.velocity);
    const struct vector momentum = add_along(scale(mass, velocity), pressure, n);
    const real kinetic = R(0.5) * mean(squared_length(left.velocity), squared_length(right.velocity));
    return with_mechanics(partial, momentum, mass * (thermal_energy - kinetic) + dot(momentum, velocity));
}

POINTWISE real mean_flow(struct point left, struct point right, struct normal n)
{
    return along(vector_mean(left.velocity, right.velocity), n);
}

struct signal_speeds {
    real slowest, fastest;
};

/* The side of HLLC's fan on which a face lies, and what changes there across the outer wave: the normal velocity by
 * `kick`, the pressure by that times `swept_mass`, and the density by the fraction `growth`. */
struct hllc_fan {
    mask from_left;
    real kick, swept_mass, growth;
};

POINTWISE struct hllc_fan hllc_fan_between(struct point left, struct point right, struct signal_speeds speeds,
                                           struct normal n)
{
    const real flow_left = along(left.velocity, n);
    const real flow_right = along(right.velocity, n);
    const real mass_left = left.density * (speeds.slowest - flow_left);
    const real mass_right = right.density * (speeds.fastest - flow_right);
    const real contact = divide(right.pressure - left.pressure + mass_left * flow_left - mass_right * flow_right,
                                mass_left - mass_right);
    const mask from_left = (speeds.slowest >= R(0)) | ((speeds.fastest > R(0)) & (contact >= R(0)));
    const mask supersonic = (speeds.slowest >= R(0)) | (speeds.fastest <= R(0));
    const real kick = contact - choose(from_left, flow_left, flow_right);
    const real growth = divide(kick, choose(from_left, speeds.slowest, speeds.fastest) - contact);
    return (struct hllc_fan){from_left, choose(supersonic, R(0), kick), choose(from_left, mass_left, mass_right),
                             choose(supersonic, R(0), growth)};
}

/* The state on the face, from that side's. Its energy is the total one, and `beta` stays behind. */
POINTWISE struct point star_state(struct point q, struct hllc_fan fan, struct normal n)
{
    q.velocity = add_along(q.velocity, fan.kick, n);
    q.energy += fan.growth * (q.energy + q.pressure + fan.swept_mass * along(q.velocity, n));
    q.pressure += fan.swept_mass * fan.kick;
    q.density += fan.growth * q.density;
    return q;
}

struct roe_average {
    real density, inverse_sum;      /* sqrt(rho_L rho_R), and 1/(sqrt(rho_L) + sqrt(rho_R))^2 */
    real weight_left, weight_right; /* add up to 1 */
    struct vector velocity;
    real static_enthalpy; /* per mass, without the kinetic part */
};

POINTWISE struct roe_average roe_average(struct point left, struct point right, real total_pressure_left,
                                         real total_pressure_right)
{
    struct roe_average roe;
    roe.density = real_sqrt(left.density * right.density);
    roe.inverse_sum = R(1) / (left.density + right.density + R(2) * roe.density);
    roe.weight_left = (left.density + roe.density) * roe.inverse_sum;
    roe.weight_right = (right.density + roe.density) * roe.inverse_sum;
    roe.velocity = combine(roe.weight_left, left.velocity, roe.weight_right, right.velocity);
    roe.static_enthalpy = roe.weight_left * (left.energy + total_pressure_left) * reciprocal(left.density) +
                          roe.weight_right * (right.energy + total_pressure_right) * reciprocal(right.density) -
                          R(0.5) * squared_length(roe.velocity);
    return roe;
}
#endif
