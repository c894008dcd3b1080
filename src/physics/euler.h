/* The compressible Euler equations of an ideal gas and, with viscous.h, the Navier-Stokes equations. */
#pragma once

#define COMPONENTS DIMENSION
#define VARIABLES (DIMENSION + 2)
#if DIMENSION == 2
#define PRIMITIVE_NAMES "rho", "vx", "vy", "p"
#define CONSERVED_NAMES "rho", "mx", "my", "energy"
#else
#define PRIMITIVE_NAMES "rho", "vx", "vy", "vz", "p"
#define CONSERVED_NAMES "rho", "mx", "my", "mz", "energy"
#endif
#define PARAMETER_NAMES "gamma"
#define VOLUME_FLUXES(X) \
    X(central, false) X(ranocha, true) X(chandrashekar, true) X(kennedy_gruber, false) X(shima, false)
#define RIEMANN_SOLVERS(X) X(llf, false) X(llf_naive, false) X(hll, false) X(hlle, false) X(hllc, false) X(lmars, false)
#define DEFAULT_VOLUME_FLUX "ranocha"
#define VISCOUS_FORM "navier_stokes"

#include "physics/algebra.h"

struct point {
    real density;
    struct vector velocity;
    real pressure;
    real energy;                /* total, per volume */
    real beta;                  /* density / pressure */
    real log_density, log_beta; /* set by with_logarithms */
};

#include "physics/ideal_gas.h"

POINTWISE struct point point_of(struct constants c, struct state u) { return gas_point(c, u, R(0)); }

POINTWISE struct point point_of_primitives(struct constants c, struct state w)
{
    return gas_point_of_primitives(c, w, R(0));
}

POINTWISE struct state conserved_of(struct point q)
{
    return gas_state(q.density, scale(q.density, q.velocity), q.energy);
}

POINTWISE struct state primitives_of(struct point q) { return gas_state(q.density, q.velocity, q.pressure); }
POINTWISE struct diagnostics diagnose(struct constants c, struct point q) { return gas_diagnostics(c, q); }

POINTWISE struct state densities_of(struct point q) { return carried_mass(q.density); }

#include "physics/gas_dynamics.h"

/* Kennedy and Gruber (2008): preserves kinetic energy. */
POINTWISE struct state flux_kennedy_gruber(struct constants c, struct point left, struct point right, struct normal n)
{
    const struct vector velocity = vector_mean(left.velocity, right.velocity);
    const real speed = along(velocity, n);
    const real pressure = mean(left.pressure, right.pressure);
    const real mass = mean(left.density, right.density) * speed;
    const real specific_energy = mean(divide(left.energy, left.density), divide(right.energy, right.density));
    return gas_state(mass, add_along(scale(mass, velocity), pressure, n), mass * specific_energy + pressure * speed);
}

/* Shima, Kuya, Tamaki and Kawai (2021): preserves kinetic energy and pressure equilibrium. */
POINTWISE struct state flux_shima(struct constants c, struct point left, struct point right, struct normal n)
{
    const struct vector velocity = vector_mean(left.velocity, right.velocity);
    const real speed = along(velocity, n);
    const real pressure = mean(left.pressure, right.pressure);
    const real mass = mean(left.density, right.density) * speed;
    const real energy = mass * R(0.5) * dot(left.velocity, right.velocity) +
                        c.inverse_gamma_minus_one * pressure * speed + pressure_work(left, right, n);
    return gas_state(mass, add_along(scale(mass, velocity), pressure, n), energy);
}
