/* Fluxes of a gas or a mixture without a magnetic field. The equations' header includes this after gas.h,
 * conserved_of and densities_of, which gives a state that is zero but for the densities. */
#ifndef VARIABLES /* alone, it is compiled where the equations include it */
#include EQUATIONS_HEADER
#else
#pragma once

#define HAS_WALL_FLUX 1
#define HAS_GRAVITY 1

POINTWISE real wave_speed(struct constants c, struct point q, struct normal n)
{
    return root(squared_sound_speed(c, q));
}

#if EVOLVES_ENTROPY
/* What the flow convects in the entry ENERGY. */
POINTWISE real convected_energy(struct point q) { return q.entropy; }

/* `partial` holds the fluxes of the partial densities, and `mass` their sum. */
POINTWISE struct state entropy_form_flux(struct point left, struct point right, struct normal n, struct state partial,
                                         real mass, real entropy)
{
    const struct vector velocity = vector_mean(left.velocity, right.velocity);
    return with_mechanics(partial, add_along(scale(mass, velocity), mean(left.pressure, right.pressure), n), entropy);
}
#else
POINTWISE real convected_energy(struct point q) { return q.energy + q.pressure; }

/* Multiplies the density and the pressure, at the same velocity and temperature. */
POINTWISE struct state scale_gas(struct constants c, real factor, struct state u) { return state_scale(factor, u); }
#endif

/* The convective flux at this normal speed, plus the pressure term. */
POINTWISE struct state convected(struct point q, real speed, real pressure, struct normal n)
{
    return with_mechanics(state_scale(speed, densities_of(q)),
                          add_along(scale(q.density * speed, q.velocity), pressure, n), convected_energy(q) * speed);
}

POINTWISE struct state physical_flux(struct constants c, struct point q, struct normal n)
{
    return convected(q, along(q.velocity, n), q.pressure, n);
}

POINTWISE struct state flux_of_gas(struct constants c, struct point q, struct normal n)
{
    return physical_flux(c, q, n);
}

#include "physics/generic_fluxes.h"

/* Chen, Andronova, Van Leer, Penner, Boyd, Jablonowski and Lin (2013): for low Mach numbers, as in the atmosphere. */
POINTWISE struct state flux_lmars(struct constants c, struct point left, struct point right, struct normal n)
{
    const real impedance = c.lmars_speed * mean(left.density, right.density);
    const real speed = mean_flow(left, right, n) - R(0.5) * (right.pressure - left.pressure) / impedance;
    const real pressure =
        mean(left.pressure, right.pressure) - R(0.5) * impedance * along(subtract(right.velocity, left.velocity), n);
    return state_choose(speed >= R(0), convected(left, speed, pressure, n), convected(right, speed, pressure, n));
}

/* Einfeldt's bounds, from the Roe average and from each side, whose sound speed is multiplied by `weight`. */
POINTWISE struct signal_speeds einfeldt_speeds(struct constants c, struct point left, struct point right,
                                               struct normal n, real weight)
{
    const struct roe_average roe = roe_average(left, right, left.pressure, right.pressure);
    const real flow = along(roe.velocity, n);
    const real sound = real_sqrt((mean(gamma_of(c, left), gamma_of(c, right)) - R(1)) * roe.static_enthalpy);
    return (struct signal_speeds){
        .slowest = real_min(flow - sound, along(left.velocity, n) - weight * wave_speed(c, left, n)),
        .fastest = real_max(flow + sound, along(right.velocity, n) + weight * wave_speed(c, right, n)),
    };
}

/* Einfeldt, Munz, Roe and Sjogreen (1991): keeps density and pressure positive. */
POINTWISE struct state flux_hlle(struct constants c, struct point left, struct point right, struct normal n)
{
    const real gamma = real_max(gamma_of(c, left), gamma_of(c, right));
    const real weight = real_sqrt(R(0.5) * (gamma - R(1)) / gamma);
    const struct signal_speeds speeds = einfeldt_speeds(c, left, right, n, weight);
    return two_wave_flux(c, left, right, n, real_min(speeds.slowest, R(0)), real_max(speeds.fastest, R(0)));
}

POINTWISE struct signal_speeds hllc_speeds(struct constants c, struct point left, struct point right, struct normal n)
{
    return einfeldt_speeds(c, left, right, n, R(1));
}

POINTWISE struct state flux_in_hllc_fan(struct constants c, struct point left, struct point right, struct hllc_fan fan,
                                        struct normal n)
{
    const struct point q = point_choose(fan.from_left, left, right);
    const struct point star = star_state(q, fan, n);
    const real contact = along(star.velocity, n);
    const real swept = contact + fan.growth * contact;
    return with_mechanics(state_scale(swept, densities_of(q)),
                          add_along(scale(star.density * contact, star.velocity), star.pressure, n),
                          (EVOLVES_ENTROPY ? swept : contact) * convected_energy(star));
}

/* Toro, Spruce and Speares (1994): resolves contacts. */
POINTWISE struct state flux_hllc(struct constants c, struct point left, struct point right, struct normal n)
{
    return flux_in_hllc_fan(c, left, right, hllc_fan_between(left, right, hllc_speeds(c, left, right, n), n), n);
}

/* The pressure of the exact Riemann problem between a state and its mirror image: a rarefaction if the gas leaves
 * the wall, and a shock if it runs into it. The normal has unit length and points out of the gas. */
POINTWISE struct state wall_flux(struct constants c, struct point q, struct normal n)
{
    const real flow = along(q.velocity, n);
    const real gamma = gamma_of(c, q);
    const real expansion = real_max(R(1) + R(0.5) * (gamma - R(1)) * flow / wave_speed(c, q, n), R(0));
    const real rarefied = q.pressure * real_pow(expansion, R(2) * gamma / (gamma - R(1)));

    const real shock_part = R(0.25) * (gamma + R(1)) * flow;
    const real shocked =
        q.pressure + q.density * flow * (shock_part + real_sqrt(square(shock_part) + squared_sound_speed(c, q)));
    return with_mechanics(zero_state(), add_along(zero_vector(), choose(flow <= R(0), rarefied, shocked), n), R(0));
}
#endif
