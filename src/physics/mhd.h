/* MHD with hyperbolic divergence cleaning (GLM), in the form of Derigs, Winters, Gassner, Walch and Bohm (2018).
 * Velocity and field have three components in 2D too. viscous.h adds viscosity and resistivity. */
#pragma once

#define COMPONENTS 3
#define VARIABLES 9
#define PRIMITIVE_NAMES "rho", "vx", "vy", "vz", "p", "bx", "by", "bz", "psi"
#define CONSERVED_NAMES "rho", "mx", "my", "mz", "energy", "bx", "by", "bz", "psi"
#define PARAMETER_NAMES "gamma", "glm_scale", "glm_damping"
#define VOLUME_FLUXES(X) X(central, false) X(hindenlang_gassner, true) X(derigs, true)
#define RIEMANN_SOLVERS(X) X(llf, false) X(llf_naive, false) X(hll, false) X(hlle, false) X(hlld, false)
#define DEFAULT_VOLUME_FLUX "hindenlang_gassner"
#define HAS_NONCONSERVATIVE_TERMS 1
#define HAS_CONDUCTING_WALL 1
#define HAS_CLEANING 1
#define HAS_GRAVITY 1
#define HAS_VISCOSITY 1
#define MAGNETIC_FIELD FIELD

#include "physics/algebra.h"

enum { FIELD = 5, PSI = 8 };

struct point {
    real density;
    struct vector velocity;
    real pressure;
    struct vector field;
    real psi;
    real energy;                /* total, per volume */
    real beta;                  /* density / pressure, not the plasma beta */
    real log_density, log_beta; /* set by with_logarithms */
};

#include "physics/ideal_gas.h"

POINTWISE struct state with_field(struct state gas, struct vector field, real psi)
{
    gas.at[PSI] = psi;
    return with_vector(gas, FIELD, field);
}

/* Adds the field's momentum and energy to a state of the gas. */
POINTWISE struct state with_field_terms(struct state gas, struct vector momentum, real energy, struct vector field,
                                        real psi)
{
    const struct vector total_momentum = add(vector_in(gas, MOMENTUM), momentum);
    return with_field(gas_state(gas.at[DENSITY], total_momentum, gas.at[ENERGY] + energy), field, psi);
}

POINTWISE real field_energy(struct state u)
{
    return R(0.5) * (squared_length(vector_in(u, FIELD)) + square(u.at[PSI]));
}

POINTWISE struct point magnetised(struct point q, struct state u)
{
    q.field = vector_in(u, FIELD);
    q.psi = u.at[PSI];
    return q;
}

POINTWISE struct point unmagnetised(struct point q)
{
    q.energy -= R(0.5) * (squared_length(q.field) + square(q.psi));
    return magnetised(q, zero_state());
}

POINTWISE struct point point_of(struct constants c, struct state u)
{
    return magnetised(gas_point(c, u, field_energy(u)), u);
}

POINTWISE struct point point_of_primitives(struct constants c, struct state w)
{
    return magnetised(gas_point_of_primitives(c, w, field_energy(w)), w);
}

POINTWISE struct state conserved_of(struct point q)
{
    return with_field(gas_state(q.density, scale(q.density, q.velocity), q.energy), q.field, q.psi);
}

POINTWISE struct state primitives_of(struct point q)
{
    return with_field(gas_state(q.density, q.velocity, q.pressure), q.field, q.psi);
}

POINTWISE struct diagnostics diagnose(struct constants c, struct point q)
{
    struct diagnostics result = gas_diagnostics(c, q);
    result.entropy_variables = with_field(result.entropy_variables, scale(q.beta, q.field), q.beta * q.psi);
    return result;
}

POINTWISE real total_pressure(struct point q) { return q.pressure + R(0.5) * squared_length(q.field); }

/* From the squares of the sound speed, the Alfven speed and the Alfven speed along the normal. */
POINTWISE real fast_speed(real sound, real alfven, real normal_alfven)
{
    /* Where all three are equal, round-off can make the discriminant negative. */
    const real discriminant = real_max(R(0), square(sound + alfven) - R(4) * sound * normal_alfven);
    return root(R(0.5) * (sound + alfven + root(discriminant)));
}

POINTWISE real wave_speed(struct constants c, struct point q, struct normal n)
{
    const real inverse_density = reciprocal(q.density);
    return fast_speed(squared_sound_speed(c, q), squared_length(q.field) * inverse_density,
                      square(along(q.field, n)) * inverse_density);
}

/* v_n B - B_n v */
POINTWISE struct vector induction(struct vector velocity, struct vector field, struct normal n)
{
    struct vector flux = combine(along(velocity, n), field, -along(field, n), velocity);
    if (n.axis != ANY_DIRECTION) /* adding -0 costs nothing */
        flux.at[n.axis] = -R(0);
    return flux;
}

POINTWISE struct state physical_flux(struct constants c, struct point q, struct normal n)
{
    const real speed = along(q.velocity, n);
    const real field = along(q.field, n);
    const real mass = q.density * speed;
    const real pressure = total_pressure(q);
    const struct vector momentum = add_along(combine(mass, q.velocity, -field, q.field), pressure, n);
    const real energy = speed * (q.energy - R(0.5) * square(q.psi) + pressure) +
                        field * (c.cleaning_speed * q.psi - dot(q.velocity, q.field));
    return with_field(gas_state(mass, momentum, energy),
                      add_along(induction(q.velocity, q.field, n), c.cleaning_speed * q.psi, n),
                      c.cleaning_speed * field);
}

/* Only the gas is stratified by gravity, so the field stays as it is. */
POINTWISE struct state scale_gas(struct constants c, real factor, struct state u)
{
    const struct state gas = gas_state(factor * u.at[DENSITY], scale(factor, vector_in(u, MOMENTUM)),
                                       factor * u.at[ENERGY] + (R(1) - factor) * field_energy(u));
    return with_field(gas, vector_in(u, FIELD), u.at[PSI]);
}

POINTWISE struct state flux_of_gas(struct constants c, struct point q, struct normal n)
{
    const real speed = along(q.velocity, n);
    const real mass = q.density * speed;
    return gas_state(mass, add_along(scale(mass, q.velocity), q.pressure, n),
                     speed * (kinetic_energy(q) + c.gamma * c.inverse_gamma_minus_one * q.pressure));
}

/* The Powell terms give wrong jumps, but without them a very small pressure is lost. This is their weight theta. */
POINTWISE real powell_weight(struct constants c, struct point q)
{
    const real half_beta = divide(q.pressure, real_max(squared_length(q.field), q.pressure));
    return clamp(R(2) - R(100) * half_beta, splat(c.min_powell), splat(c.max_powell));
}

/* Wherever that weight exceeds its least. This needs no division. */
POINTWISE mask may_have_powell_terms(struct constants c, struct point q)
{
    return R(49) * q.pressure < c.max_powell * squared_length(q.field);
}

POINTWISE struct vector frame_velocity(struct constants c)
{
    return (struct vector){{splat(c.velocity[0]), splat(c.velocity[1]), splat(c.velocity[2])}};
}

/* Without the Powell terms, a flow that is faster than a strong field's waves amplifies noise under any flux but llf.
 * This is the weight of llf that it needs. */
POINTWISE real fast_flow_llf_weight(struct constants c, struct point left, struct point right)
{
    const struct vector velocity = subtract(vector_mean(left.velocity, right.velocity), frame_velocity(c));
    const real inertia = (left.density + right.density) * squared_length(velocity);
    const real sound = c.gamma * (left.pressure + right.pressure);
    const real field = squared_length(left.field) + squared_length(right.field);
    if (c.min_powell > 0 || !any_lane((inertia > sound + field) & (field > sound)))
        return R(0);
    return choose((inertia > sound + field) & (field > sound),
                  RAMP(divide(inertia, sound + field), 1, 3) * RAMP(divide(field, sound), 1, 3), R(0));
}

#include "physics/generic_fluxes.h"

/* The velocity that advects div B and psi. With theta = 0 it is uniform, so the terms are conservative. */
POINTWISE struct vector transport_velocity(struct constants c, struct point q, real theta)
{
    return combine(R(1) - theta, frame_velocity(c), theta, q.velocity);
}

/* That velocity's contribution to the CFL rate sigma, along one metric vector. */
POINTWISE real metric_transport(struct constants c, struct point q, struct normal metric)
{
    return real_abs(along(transport_velocity(c, q, powell_weight(c, q)), metric));
}

/* Without the Powell terms the scheme is unstable where any signal, in any direction, is faster than c_h. */
POINTWISE real min_cleaning_speed(struct constants c, struct point q)
{
    const real speed = root(squared_length(subtract(q.velocity, frame_velocity(c)))) +
                       root(squared_sound_speed(c, q) + squared_length(q.field) * reciprocal(q.density));
    return choose(powell_weight(c, q) < R(1), speed, R(0));
}

/* The nonconservative Powell and GLM terms at a node are its own values times these sums over other nodes. */
struct coupling {
    real divergence;        /* of B */
    struct vector gradient; /* of psi */
};

POINTWISE struct coupling add_coupling(struct coupling sum, real weight, struct point other, struct normal n)
{
    return (struct coupling){sum.divergence + weight * along(other.field, n),
                             add_along(sum.gradient, weight * other.psi, n)};
}

/* Adds half of those terms to a flux. */
POINTWISE struct state with_coupling(struct constants c, struct state flux, struct point own, struct coupling coupling)
{
    const real theta = powell_weight(c, own);
    const struct vector velocity = scale(R(0.5), transport_velocity(c, own, theta));
    const real powell = R(0.5) * theta * coupling.divergence;
    const real glm = along(velocity, normal_of(coupling.gradient));
    return with_field_terms(flux, scale(powell, own.field), powell * dot(own.velocity, own.field) + glm * own.psi,
                            add(vector_in(flux, FIELD), scale(coupling.divergence, velocity)), flux.at[PSI] + glm);
}

/* Adds the magnetic part of Hindenlang and Gassner's flux to a flux of the gas. It heats no node. */
POINTWISE struct state with_flux_of_field(struct constants c, struct state gas, struct point left, struct point right,
                                          struct normal n)
{
    const struct normal half = times(0.5, n);
    const real half_left = along(left.field, half);
    const real half_right = along(right.field, half);
    const real product = dot(left.field, right.field);

    const struct vector stress = add_along(combine(-half_left, right.field, -half_right, left.field), product, half);
    const real energy = (along(left.velocity, half) + along(right.velocity, half)) * product +
                        half_left * (c.cleaning_speed * right.psi - dot(left.velocity, right.field)) +
                        half_right * (c.cleaning_speed * left.psi - dot(right.velocity, left.field));
    const struct vector transport =
        add(induction(left.velocity, left.field, half), induction(right.velocity, right.field, half));
    return with_field_terms(gas, stress, energy, add_along(transport, c.cleaning_speed * (left.psi + right.psi), half),
                            c.cleaning_speed * (half_left + half_right));
}

/* Hindenlang and Gassner (2019): extends Ranocha's flux, and keeps its properties. */
POINTWISE struct state flux_hindenlang_gassner(struct constants c, struct point left, struct point right,
                                               struct log_means ln, struct normal n)
{
    return with_flux_of_field(c, flux_ranocha(c, left, right, ln, n), left, right, n);
}

/* The part of Derigs' energy flux that is an average of one-sided values. */
POINTWISE real derigs_correction(struct constants c, struct point q, struct normal n, real mean_normal_field)
{
    return mean_normal_field * dot(q.velocity, q.field) - R(0.5) * along(q.velocity, n) * squared_length(q.field) -
           c.cleaning_speed * along(q.field, n) * q.psi;
}

/* Derigs et al. (2018): extends Chandrashekar's flux, and conserves entropy. */
POINTWISE struct state flux_derigs(struct constants c, struct point left, struct point right, struct log_means ln,
                                   struct normal n)
{
    const struct vector velocity = vector_mean(left.velocity, right.velocity);
    const struct vector field = vector_mean(left.field, right.field);
    const real psi = mean(left.psi, right.psi);
    const real normal_field = along(field, n);
    const real magnetic_pressure = R(0.5) * mean(squared_length(left.field), squared_length(right.field));

    const struct vector stress = add_along(scale(-normal_field, field), magnetic_pressure, n);
    const struct vector field_flux = add_along(induction(velocity, field, n), c.cleaning_speed * psi, n);
    const real psi_flux = c.cleaning_speed * normal_field;
    const real energy = dot(stress, velocity) + dot(field_flux, field) + psi_flux * psi +
                        mean(derigs_correction(c, left, n, normal_field), derigs_correction(c, right, n, normal_field));
    return with_field_terms(flux_chandrashekar(c, left, right, ln, n), stress, energy, field_flux, psi_flux);
}

/* HLL with the Roe averages of Cargo and Gallice (1997), except that the field has the velocity's weights, as in
 * Trixi.jl. */
POINTWISE struct state flux_hlle(struct constants c, struct point left, struct point right, struct normal n)
{
    const struct roe_average roe = roe_average(left, right, total_pressure(left), total_pressure(right));
    const struct vector field = combine(roe.weight_left, left.field, roe.weight_right, right.field);
    const real inverse_density = R(1) / roe.density;
    const real alfven = squared_length(field) * inverse_density;
    const real jump = R(0.5) * squared_length(subtract(right.field, left.field)) * roe.inverse_sum;
    const real sound = (R(2) - c.gamma) * jump + c.gamma_minus_one * (roe.static_enthalpy - alfven);

    const real flow = along(roe.velocity, n);
    const real fast = fast_speed(sound, alfven, square(along(field, n)) * inverse_density);
    return two_wave_flux(c, left, right, n, real_min(flow - fast, along(left.velocity, n) - wave_speed(c, left, n)),
                         real_max(flow + fast, along(right.velocity, n) + wave_speed(c, right, n)));
}

#include "physics/hlld.h"

/* Dedner et al. (2002). The total energy keeps what psi loses, as heat. */
POINTWISE struct state with_cleaning_decay(struct constants c, struct state change, real step, struct state u)
{
    change.at[PSI] -= step * c.cleaning_decay * u.at[PSI];
    return change;
}

/* A perfect conductor holds the normal field at `b_n`. Where that is not 0 the field lines are tied to the wall, which
 * drags the gas through an Alfven wave. The normal has unit length and points out of the gas. */
POINTWISE struct state conducting_wall_flux(struct constants c, struct point q, real b_n, struct vector velocity,
                                            struct normal n)
{
    const real flow = along(q.velocity, n);
    const real signal = fastest_signal(c, q, n);
    const real deviation = along(q.field, n) - b_n;
    const real cleaning = c.cleaning_speed * q.psi + signal * deviation;
    const struct vector sliding = tangential(velocity, n);
    const struct vector tension =
        combine(-b_n, q.field, real_abs(b_n) * real_sqrt(q.density), subtract(tangential(q.velocity, n), sliding));
    const struct vector momentum = add_along(tension, total_pressure(q) + q.density * flow * (flow + signal), n);
    const struct state flux = with_field(gas_state(R(0), momentum, b_n * cleaning + dot(tension, sliding)),
                                         add_along(scale(-b_n, sliding), cleaning, n), c.cleaning_speed * b_n);
    return with_coupling(c, flux, q,
                         (struct coupling){c.coupling_weight * (b_n - deviation),
                                           add_along(zero_vector(), c.coupling_weight * q.psi, n)});
}
