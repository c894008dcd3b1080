/* One ideal gas, as in the Euler and MHD equations. Their header includes this after it has defined struct point with
 * the members that gas.h needs, and beta, log_density and log_beta. */
#ifndef VARIABLES /* alone, it is compiled where the equations include it */
#include EQUATIONS_HEADER
#else
#pragma once

#define GASES 1

/* The indices of the variables in a state. The primitive ones have the same. */
enum { DENSITY = 0, MOMENTUM = 1, ENERGY = 1 + COMPONENTS, VELOCITY = MOMENTUM, PRESSURE = ENERGY };

POINTWISE real gamma_of(struct constants c, struct point q) { return splat(c.gamma); }

#include "physics/gas.h"

/* Any further variables are zero. */
POINTWISE struct state gas_state(real mass, struct vector momentum, real energy)
{
    struct state u = with_mechanics(zero_state(), momentum, energy);
    u.at[DENSITY] = mass;
    return u;
}

POINTWISE struct state carried_mass(real mass) { return gas_state(mass, zero_vector(), R(0)); }

/* `other_energy` is the part of the total that is neither thermal nor kinetic. */
POINTWISE struct point gas_point(struct constants c, struct state u, real other_energy)
{
    const struct vector momentum = vector_in(u, MOMENTUM);
    struct point q = {R(0)};
    q.density = u.at[DENSITY];
    q.velocity = scale(reciprocal(q.density), momentum);
    q.energy = u.at[ENERGY];
    q.pressure = c.gamma_minus_one * (q.energy - R(0.5) * dot(momentum, q.velocity) - other_energy);
    q.beta = divide(q.density, q.pressure);
    return q;
}

POINTWISE struct point gas_point_of_primitives(struct constants c, struct state w, real other_energy)
{
    struct point q = {R(0)};
    q.density = w.at[DENSITY];
    q.velocity = vector_in(w, VELOCITY);
    q.pressure = w.at[PRESSURE];
    q.energy = c.inverse_gamma_minus_one * q.pressure + kinetic_energy(q) + other_energy;
    q.beta = divide(q.density, q.pressure);
    return q;
}

POINTWISE struct point with_logarithms(struct point q)
{
    q.log_density = real_log(q.density);
    q.log_beta = real_log(q.beta);
    return q;
}

/* Among points that are all near one reference, log_means_of reads no logarithm. */
POINTWISE mask is_near(struct point q, struct point reference)
{
    return is_near_for_series(q.density, reference.density) & is_near_for_series(q.beta, reference.beta);
}

/* The limiter needs a pressure that is concave in the state. */
POINTWISE real concave_pressure(struct constants c, struct point q) { return q.pressure; }

/* The averages that make a flux conserve entropy. */
struct log_means {
    real density, thermal_energy; /* per mass */
};

POINTWISE struct mean_operand density_operand(struct point q)
{
    return (struct mean_operand){q.density, reciprocal(q.density), q.log_density};
}

POINTWISE struct mean_operand beta_operand(struct point q)
{
    return (struct mean_operand){q.beta, p_over_rho(q), q.log_beta};
}

/* On the CPU the pairs of a line share their nodes' inverses. A GPU has no registers for those. */
POINTWISE struct log_means log_means_of(struct constants c, struct point left, struct point right, bool near)
{
    if (VECTORISED)
        return (struct log_means){log_mean_of(density_operand(left), density_operand(right), near),
                                  c.inverse_gamma_minus_one *
                                      inverse_log_mean_of(beta_operand(left), beta_operand(right), near)};
    return (struct log_means){
        .density = log_mean(left.density, right.density, left.log_density, right.log_density, near),
        .thermal_energy =
            c.inverse_gamma_minus_one * inverse_log_mean(left.beta, right.beta, left.log_beta, right.log_beta, near),
    };
}

POINTWISE struct state flux_ranocha(struct constants c, struct point left, struct point right, struct log_means ln,
                                    struct normal n)
{
    /* The pressure's work takes the same two products. */
    const struct normal half = times(0.5, n);
    const real mass = ln.density * (along(left.velocity, half) + along(right.velocity, half));
    return ranocha_flux(left, right, n, carried_mass(mass), mass, ln.thermal_energy);
}

POINTWISE struct state flux_chandrashekar(struct constants c, struct point left, struct point right,
                                          struct log_means ln, struct normal n)
{
    const real mass = ln.density * mean_flow(left, right, n);
    return chandrashekar_flux(left, right, n, carried_mass(mass), mass, ln.thermal_energy,
                              divide(left.density + right.density, left.beta + right.beta));
}

/* The entropy is S = -rho s / (gamma - 1), with s = log(p / rho^gamma). */
POINTWISE struct diagnostics gas_diagnostics(struct constants c, struct point q)
{
    const real s = real_log(q.pressure) - c.gamma * real_log(q.density);
    const real squared_speed = squared_length(q.velocity);
    return (struct diagnostics){
        .density = q.density,
        .pressure = q.pressure,
        .speed = real_sqrt(squared_speed),
        .kinetic_energy = kinetic_energy(q),
        .entropy = -q.density * s * c.inverse_gamma_minus_one,
        .entropy_variables = gas_state((c.gamma - s) * c.inverse_gamma_minus_one - R(0.5) * q.beta * squared_speed,
                                       scale(q.beta, q.velocity), -q.beta),
    };
}
#endif
