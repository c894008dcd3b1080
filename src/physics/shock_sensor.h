/* Roughness says where to blend, and an element's own flow how much: a shock or a contact needs all of alpha, and a
 * shear layer, a current sheet or a coarse vortex hardly any. docs/method.md has the formulas. */
#pragma once

#include "physics/indicators.h"
#include "physics/instance.h"

/* Sums over an element's nodes, and then largest values. */
enum sensed {
    SENSED_JUMP,        /* of the velocity, at a shock that fills the element's cross-section */
    SENSED_COMPRESSION, /* the integral of max(-div v, 0) */
    SENSED_OUTFLOW,     /* the integral of div (rho v) */
    SENSED_SOUND,       /* c^2 */
    SENSED_SLOWNESS,    /* 1/c^2 */
    SENSED_DENSITY,
    SENSED_CONTRAST, /* the ratio of two neighbouring nodes' temperatures */
    SENSED_COUNT
};

struct shock_sensor {
    real at[SENSED_COUNT];
};

POINTWISE real joined_sensed(int which, real a, real b) { return which < SENSED_SOUND ? a + b : real_max(a, b); }

/* Of a node's t_k = Ja^k . D_k v, over the directions k. */
struct node_compression {
    real divergence, compressions, over_areas; /* the sums of t_k, of max(-t_k, 0), and of that over |Ja^k| */
};

POINTWISE struct node_compression with_direction(struct node_compression sum, real rate, real inverse_area)
{
    const real compression = real_max(-rate, R(0));
    return (struct node_compression){sum.divergence + rate, sum.compressions + compression,
                                     sum.over_areas + compression * inverse_area};
}

/* How an element's subcells act. */
struct blend {
    real alpha;
    real caution;            /* the share of llf in their flux */
    real slopes, end_slopes; /* factors on their reconstruction */
};

POINTWISE struct blend plain_blend(real alpha) { return (struct blend){alpha, R(0), R(1), R(0)}; }

/* Where the caution is 1, the sharp flux need not have been evaluated. */
POINTWISE struct state cautious_flux(struct state sharp, real caution, struct state llf)
{
    return state_choose(caution < R(1), state_add(sharp, caution, state_jump(sharp, llf)), llf);
}

#if CONSERVES_ENERGY
/* As sharp_flux_of. */
POINTWISE struct state flux_sharp(struct constants c, struct point left, struct point right, struct normal n)
{
#ifdef HAS_CLEANING
    return flux_hlld(c, left, right, n);
#else
    return flux_hllc(c, left, right, n);
#endif
}

/* The directions share the node's compression, so that each part is measured by the element's width along it. */
POINTWISE struct shock_sensor with_node(struct shock_sensor sensor, struct constants c, struct point q, scalar weight,
                                        struct node_compression sum)
{
    const real compression = weight * real_max(-sum.divergence, R(0));
    const real sound = gamma_of(c, q) * watched_pressure(c, q) * reciprocal(q.density);
    sensor.at[SENSED_JUMP] += R(2.0 / (1 << DIMENSION)) * compression * share_of(sum.over_areas, sum.compressions);
    sensor.at[SENSED_COMPRESSION] += compression;
    sensor.at[SENSED_SOUND] = real_max(sensor.at[SENSED_SOUND], sound);
    sensor.at[SENSED_SLOWNESS] = real_max(sensor.at[SENSED_SLOWNESS], reciprocal(sound));
    sensor.at[SENSED_DENSITY] = real_max(sensor.at[SENSED_DENSITY], q.density);
    return sensor;
}

POINTWISE struct shock_sensor with_neighbours(struct shock_sensor sensor, struct constants c, struct point a,
                                              struct point b)
{
    const real first = watched_pressure(c, a) * b.density;
    const real second = watched_pressure(c, b) * a.density;
    sensor.at[SENSED_CONTRAST] =
        real_max(sensor.at[SENSED_CONTRAST], divide(real_max(first, second), real_min(first, second)));
    return sensor;
}

#define RAMP(x, start, end) clamp(((x)-R(start)) * R(1 / ((double)(end) - (start))), R(0), R(1))

/* `alpha` is that of the roughness, and `highest` the share of the element's highest mode. */
POINTWISE struct blend graded_blend(struct blend_rule rule, real alpha, real highest, struct shock_sensor sensor)
{
    const real strength = divide(sensor.at[SENSED_JUMP], root(sensor.at[SENSED_SOUND]));
    const real spread = sensor.at[SENSED_SOUND] * sensor.at[SENSED_SLOWNESS];
    const real strong = RAMP(strength, 0.4, 0.8);
    const real unmoved_jump = RAMP(divide(highest, splat(rule.threshold)), 8, 48);

    /* A shock that is slow on the mesh rings more. The drift is its speed there, over that in the gas ahead. */
    const real drift =
        share_of(real_abs(sensor.at[SENSED_OUTFLOW]), sensor.at[SENSED_DENSITY] * sensor.at[SENSED_COMPRESSION]);
    const real standing = strong * (R(1) - RAMP(drift, 0.4, 0.8));

    /* llf keeps a shock plane, and the light side of a steep contact from running empty. */
    const real caution = real_max(RAMP(strength, 0.1, 0.3), RAMP(sensor.at[SENSED_CONTRAST], 2.5, 5));

    if (rule.is_quadratic) { /* three nodes cannot hold a jump with slopes */
        const real need = real_max(real_max(RAMP(strength, 0.02, 0.08), RAMP(spread, 1.18, 1.45)), unmoved_jump);
        const real flat = real_max(caution, need);
        return (struct blend){real_min(alpha * (real_max(need, R(0.15)) + R(0.4) * real_max(standing, need)), R(1)),
                              flat, R(1) - need, R(1) - flat};
    }
    const real contact = RAMP(spread, 1.4, 2);

    /* At a shock the spread follows the dip ahead of it, and slopes that followed that would never settle. */
    const real flattening = R(0.15) * strong + R(0.3) * (R(1) - strong) * RAMP(spread, 4, 12);
    const real need = real_max(real_max(RAMP(strength, 0.02, 0.17), R(0.75) * contact), unmoved_jump);
    return (struct blend){real_min(alpha * (real_max(need, R(0.05)) + R(0.4) * standing), R(1)), caution,
                          R(1) - flattening, (R(1) - RAMP(strength, 0.15, 0.6)) * (R(1) - contact)};
}
#endif
