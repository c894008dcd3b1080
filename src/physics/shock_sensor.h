/* The modal indicator says where to blend, and this sensor how much: a shock or a contact needs all of alpha, and a
 * shear layer, a current sheet or a coarse vortex hardly any. docs/method.md has the formulas. */
#pragma once

#include "physics/indicators.h"
#include "physics/subcells.h"

/* Sums over an element's nodes and, from SENSOR_C2 on, maxima. */
enum sensor_entry {
    SENSOR_JUMP,         /* of the velocity, at a shock that fills the element's cross-section */
    SENSOR_COMPRESSION,  /* the integral of max(-div v, 0) */
    SENSOR_COMPRESSION2, /* that of its square */
    SENSOR_OUTFLOW,      /* the integral of div (rho v) */
#ifdef HAS_CLEANING
    SENSOR_FORCE,     /* the integral of |curl B x B|^2 + B^2 (div B)^2 */
    SENSOR_VARIATION, /* that of B^2 |grad B|^2 */
#endif
    SENSOR_C2, /* the squared sound speed */
    SENSOR_INVERSE_C2,
    SENSOR_DENSITY,
    SENSOR_T_RATIO, /* of two neighbouring nodes' temperatures */
    SENSOR_SHEAR,   /* the square of their velocities' difference */
#ifdef HAS_CLEANING
    SENSOR_INVERSE_BETA,
#endif
    SENSOR_ENTRIES
};

struct shock_sensor {
    real at[SENSOR_ENTRIES];
};

POINTWISE real reduce_sensor_entry(int which, real a, real b) { return which < SENSOR_C2 ? a + b : real_max(a, b); }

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

#if CONSERVES_ENERGY
/* The compression is split among the directions, so that each part is measured by the element's width along it. */
POINTWISE struct shock_sensor with_node(struct shock_sensor sensor, struct constants c, struct point q, scalar weight,
                                        struct node_compression sum)
{
    const real compression = weight * real_max(-sum.divergence, R(0));
    const real sound = gamma_of(c, q) * indicator_pressure(c, q) * reciprocal(q.density);
    sensor.at[SENSOR_JUMP] += R(2.0 / (1 << DIMENSION)) * compression * safe_ratio(sum.over_areas, sum.compressions);
    sensor.at[SENSOR_COMPRESSION] += compression;
    sensor.at[SENSOR_COMPRESSION2] -= compression * sum.divergence;
    sensor.at[SENSOR_C2] = real_max(sensor.at[SENSOR_C2], sound);
    sensor.at[SENSOR_INVERSE_C2] = real_max(sensor.at[SENSOR_INVERSE_C2], reciprocal(sound));
    sensor.at[SENSOR_DENSITY] = real_max(sensor.at[SENSOR_DENSITY], q.density);
#ifdef HAS_CLEANING
    sensor.at[SENSOR_INVERSE_BETA] =
        real_max(sensor.at[SENSOR_INVERSE_BETA], divide(R(0.5) * squared_length(q.field), q.pressure));
#endif
    return sensor;
}

POINTWISE struct shock_sensor with_neighbours(struct shock_sensor sensor, struct constants c, struct point a,
                                              struct point b)
{
    const real first = indicator_pressure(c, a) * b.density;
    const real second = indicator_pressure(c, b) * a.density;
    sensor.at[SENSOR_T_RATIO] =
        real_max(sensor.at[SENSOR_T_RATIO], divide(real_max(first, second), real_min(first, second)));
    sensor.at[SENSOR_SHEAR] = real_max(sensor.at[SENSOR_SHEAR], squared_length(subtract(a.velocity, b.velocity)));
    return sensor;
}

#ifdef HAS_CLEANING
/* From this 1/beta on, the field may need a smaller blending factor than the gas. */
#define STRONG_FIELD 5

/* gradient[axis] is that of B, times J, and `size` the sum of the squared lengths of Ja. A field that is uniform up to
 * noise counts as exerting a force. */
POINTWISE struct shock_sensor with_field_gradient(struct shock_sensor sensor, struct point q, scalar weight,
                                                  const struct vector gradient[DIMENSION], real size)
{
    const real b_squared = squared_length(q.field);
    struct vector force = zero_vector();
    real divergence = R(0);
    real variation = R(0);
    UNROLL
    for (int m = 0; m < DIMENSION; m++) {
        force = add(force, scale(q.field.at[m], gradient[m]));
        force.at[m] -= dot(q.field, gradient[m]);
        divergence += gradient[m].at[m];
        variation += squared_length(gradient[m]);
    }
    const real noise = R(1e-8) * b_squared * size;
    sensor.at[SENSOR_FORCE] += weight * (squared_length(force) + b_squared * (square(divergence) + noise));
    sensor.at[SENSOR_VARIATION] += weight * b_squared * (variation + noise);
    return sensor;
}

/* Subcells turn all of a field's variation into heat, which swamps a small pressure. So a strong field blends only as
 * far as it exerts a force: all in a plane shock, and not at all if it is force-free. */
POINTWISE real field_weight(struct shock_sensor sensor)
{
    return real_max(R(1) - RAMP(sensor.at[SENSOR_INVERSE_BETA], STRONG_FIELD, 2 * STRONG_FIELD),
                    RAMP(safe_ratio(sensor.at[SENSOR_FORCE], sensor.at[SENSOR_VARIATION]), 0.5, 0.9));
}

/* At a very low beta, the slopes' errors ahead of a shock would swamp the pressure. */
POINTWISE real low_beta_flattening(struct shock_sensor sensor) { return RAMP(sensor.at[SENSOR_INVERSE_BETA], 25, 50); }
#else
POINTWISE real field_weight(struct shock_sensor sensor) { return R(1); }
POINTWISE real low_beta_flattening(struct shock_sensor sensor) { return R(0); }
#endif

/* `alpha` is the modal indicator's blending factor, and `highest` the fraction of the energy in the highest mode. */
POINTWISE struct blend graded_blend(struct blend_rule rule, real alpha, real highest, struct shock_sensor sensor)
{
    /* A uniform compression that is stronger than any shock's is a collapse. Three nodes cannot tell the two apart. */
    const real jump = divide(sensor.at[SENSOR_JUMP], root(sensor.at[SENSOR_C2]));
    const real peakedness =
        safe_ratio(R(1 << DIMENSION) * sensor.at[SENSOR_COMPRESSION2], square(sensor.at[SENSOR_COMPRESSION]));
    const real collapsing = rule.is_quadratic ? R(0) : RAMP(jump, 1.5, 2.5) * (R(1) - RAMP(peakedness, 1.03, 1.1));
    const real strength = (R(1) - collapsing) * jump;
    const real c2_ratio = sensor.at[SENSOR_C2] * sensor.at[SENSOR_INVERSE_C2];
    const real strong = RAMP(strength, 0.7, 1);
    const real static_jump = RAMP(divide(highest, splat(rule.threshold)), 8, 48);

    /* A slowly moving shock oscillates more. This is its speed on the mesh, over that relative to the gas ahead. */
    const real shock_speed =
        safe_ratio(real_abs(sensor.at[SENSOR_OUTFLOW]), sensor.at[SENSOR_DENSITY] * sensor.at[SENSOR_COMPRESSION]);
    const real stationary = strong * (R(1) - RAMP(shock_speed, 0.4, 0.8));

    /* llf prevents the carbuncle at a shock, and a vacuum on the light side of a steep contact. */
    const real llf_weight = real_max(RAMP(strength, 0.1, 0.3), RAMP(sensor.at[SENSOR_T_RATIO], 2.5, 5));

    /* First-order subcells would turn a supersonic shear into heat. */
    const real shear = root(divide(sensor.at[SENSOR_SHEAR], sensor.at[SENSOR_C2]));
    const real unsheared = R(1) - RAMP(divide(shear, strength + R(0.05)), 3, 6);

    if (rule.is_quadratic) { /* three nodes cannot hold a jump with slopes */
        const real need =
            real_max(real_max(RAMP(strength, 0.02, 0.08), RAMP(c2_ratio, 1.18, 1.45)), static_jump) * unsheared;
        const real first_order = real_max(llf_weight, need);
        return (struct blend){real_min(alpha * (real_max(need, R(0.15)) + R(0.4) * real_max(stationary, need)), R(1)),
                              first_order, R(1) - need, R(1) - first_order, field_weight(sensor)};
    }
    const real jump_weight = real_max(unsheared, RAMP(sensor.at[SENSOR_T_RATIO], 1.5, 2.5));
    const real contact = jump_weight * RAMP(c2_ratio, 1.4, 2);
    const real low_beta = llf_weight * low_beta_flattening(sensor);

    /* At a shock c2_ratio follows the undershoot ahead of it, so slopes that depended on it would never converge. */
    const real flattening = real_max(R(0.15) * strong + R(0.3) * (R(1) - strong) * RAMP(c2_ratio, 4, 12), low_beta);
    const real need = real_max(jump_weight * real_max(RAMP(strength, 0.02, 0.17), static_jump), R(0.75) * contact);

    /* Anything else blends a little if it is very rough. Less than that would cost the subcells' time for nothing. */
    const real least = R(0.05) * RAMP(alpha, 0.25, 0.5);
    return (struct blend){real_min(alpha * (real_max(need, least) + R(0.4) * stationary), R(1)), llf_weight,
                          R(1) - flattening, (R(1) - RAMP(strength, 0.15, 0.6)) * (R(1) - real_max(contact, low_beta)),
                          field_weight(sensor)};
}
#endif
