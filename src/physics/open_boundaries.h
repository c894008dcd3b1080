/* The states behind the boundaries that take a part of them from inside. Normals have unit length and point outward. */
#pragma once

#include "physics/instance.h"

/* A copy of the face's state would leave the entering waves without data, and they would grow. An outflow takes them
 * from the mean over the line of nodes that ends at the face. */
struct interior {
    struct state excess; /* of the mean primitive variables over the face's */
    real rise;           /* of the potential, from the face to the line's other end */
};

POINTWISE struct interior no_interior(void) { return (struct interior){zero_state(), R(0)}; }

/* Call it for each further node in turn. With gravity, a node is carried to the face's height first. */
POINTWISE struct interior add_to_interior(struct constants c, struct interior sum, real weight, struct state at_face,
                                          struct state u, bool has_gravity, real rise)
{
    const struct point face = point_of(c, at_face);
    const struct point q = point_of(c, u);
    struct state w = primitives_of(q);
#if HAS_GRAVITY
    if (has_gravity) {
        const real a = warmth_of(face);
        const real b = warmth_of(q);
        const real factor = real_exp(clamp(rise * inverse_log_mean(a, b, R(0), real_log(b / a), false), R(-4), R(4)));
        w = scale_densities(factor, w);
        w.at[PRESSURE] *= factor;
    }
#endif
    return (struct interior){state_add(sum.excess, R(0.5) * weight, state_jump(primitives_of(face), w)), rise};
}

#if IS_GAS
/* A back pressure enters a supersonic exit once it exceeds the pressure behind a normal shock there. */
POINTWISE mask feels_back_pressure(struct constants c, struct point q, real mach, real pressure)
{
    const real gamma = gamma_of(c, q);
    return (mach < R(1)) | (pressure > q.pressure * (R(1) + R(2) * gamma / (gamma + R(1)) * (square(mach) - R(1))));
}

/* hll, and llf for MHD, dissipate a contact more than upwinding does. Where gas enters, that would let streaks grow
 * that the next element cannot hold. So the outer densities keep only a share of their jump beyond the isentropic one.
 */
POINTWISE struct state upwind_contact(struct constants c, struct point q, struct state w, real mach)
{
    const real entering = real_max(-mach, R(0));
    const real share = real_min(R(2) * entering / (R(1) + R(MAGNETIC_FIELD > 0 ? 2 : 1) * entering), R(1));
    const struct state isentropic =
        scale_densities(real_pow(w.at[PRESSURE] / q.pressure, R(1) / gamma_of(c, q)), primitives_of(q));
    for (int k = 0; k < GASES; k++)
        w.at[k] = isentropic.at[k] + share * (w.at[k] - isentropic.at[k]);
    return w;
}

POINTWISE struct state outflow_primitives(struct constants c, struct point q, struct interior interior,
                                          bool has_pressure, struct state given, struct normal n)
{
    const real mach = flow_speed(c, q, n) / wave_speed(c, q, n);

    /* Where gas without a field leaves, only sound enters, and a back pressure is its data. The mean would only bring
     * an error of first order. */
    const real lacking = has_pressure && MAGNETIC_FIELD == 0 ? clamp(R(1) - R(100) * mach, R(0), R(1)) : R(1);
    struct state w = state_add(primitives_of(q), lacking, interior.excess);
    if (HAS_GRAVITY) {
        /* Above an atmosphere the gas keeps the face's temperature, unless it falls in fast. */
        const real ratio = warmth_of(point_of_primitives(c, w)) / warmth_of(q);
        const real factor = ratio + clamp(-mach, R(0), R(1)) * (R(1) - ratio);
        w = scale_densities(choose(real_abs(interior.rise) > R(1e-4) * warmth_of(q), factor, R(1)), w);
    }
    w = upwind_contact(c, q, w, mach);
#ifdef HAS_CLEANING
    w.at[PSI] = R(0);
    if (has_pressure) {
        const struct vector field = vector_in(w, FIELD);
        w = with_vector(w, FIELD, add_along(field, along(subtract(vector_in(given, FIELD), field), n), n));
    }
#endif
    if (has_pressure)
        w.at[PRESSURE] =
            choose(feels_back_pressure(c, q, mach, given.at[PRESSURE]), given.at[PRESSURE], w.at[PRESSURE]);
    return w;
}

/* The gas that has left a reservoir isentropically, at the speed that keeps the leaving Riemann invariant. The
 * reservoir's velocity holds the direction, or zero for the inward normal. The speed's bounds give a reservoir at rest
 * under back flow, and a choked inlet. */
POINTWISE struct state inflow_primitives(struct constants c, struct point q, struct point reservoir, struct normal n)
{
    const real length = real_sqrt(squared_length(reservoir.velocity));
    const struct vector direction = add_along(scale(choose(length > R(0), R(1) / length, R(0)), reservoir.velocity),
                                              choose(length > R(0), R(0), R(-1)), n);
    const real k = R(0.5) * c.gamma_minus_one;
    const real g = -k * along(direction, n);
    const real total = squared_sound_speed(c, reservoir);
    const real invariant = k * flow_speed(c, q, n) + wave_speed(c, q, n);
    const real root = real_sqrt(real_max(R(0), (square(g) + k) * total - k * square(invariant)));
    const real speed = clamp((root - g * invariant) / (square(g) + k), R(0), real_sqrt(total / (R(1) + k)));

    const real cooling = R(1) - k * square(speed) / total;
    const real expansion = real_pow(cooling, splat(c.inverse_gamma_minus_one));
    struct state w = with_vector(scale_densities(expansion, primitives_of(reservoir)), GASES, scale(speed, direction));
    w.at[PRESSURE] *= expansion * cooling;
    return w;
}
#else
POINTWISE struct state outflow_primitives(struct constants c, struct point q, struct interior interior,
                                          bool has_pressure, struct state given, struct normal n)
{
    return state_add(primitives_of(q), R(1), interior.excess);
}
#endif
