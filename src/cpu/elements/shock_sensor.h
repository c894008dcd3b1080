/* How much each element of a batch blends. See physics/shock_sensor.h. */
#pragma once

#include "cpu/layout/view.h"

#if CONSERVES_ENERGY
#ifdef HAS_CLEANING
POINTWISE struct shock_sensor sense_field(int points, bool cartesian, const struct cpu *cpu, int32_t batch,
                                          struct shock_sensor sensor)
{
    const struct point *at = cpu->work.points;
    for (int node = 0; node < cpu->nodes; node++) {
        struct vector gradient[DIMENSION] = {{{R(0)}}};
        real size = R(0);
        UNROLL
        for (int k = 0; k < DIMENSION; k++) {
            const int stride = integer_power(points, k);
            const int i = node / stride % points;
            struct vector slope = zero_vector();
            for (int j = 0; j < points; j++)
                slope = add(slope, scale(splat(OPERATOR(cpu->view.derivative)[i * points + j]),
                                         at[node + (j - i) * stride].field));
            UNROLL
            for (int m = 0; m < DIMENSION; m++) {
                if (cartesian && m != k)
                    continue;
                const real metric = batch_metric(cartesian, cpu, batch, k, node).at[m];
                gradient[m] = add(gradient[m], scale(metric, slope));
                size += square(metric);
            }
        }
        sensor = with_field_gradient(sensor, at[node], OPERATOR(cpu->view.node_weights)[node], gradient, size);
    }
    return sensor;
}
#endif

/* What a node adds. `places` are its own on its lines. */
POINTWISE struct shock_sensor sense_node(int points, bool cartesian, const struct cpu *cpu, struct constants c,
                                         int32_t batch, int node, const int places[DIMENSION],
                                         const real inverse_areas[DIMENSION], struct shock_sensor sensor)
{
    const struct point *at = &cpu->work.points[node];
    const scalar weight = OPERATOR(cpu->view.node_weights)[node];
    struct node_compression sum = {R(0), R(0), R(0)};
    UNROLL
    for (int k = 0; k < DIMENSION; k++) {
        const ptrdiff_t stride = integer_power(points, k);
        const ptrdiff_t i = places[k];
        const struct normal n = cartesian ? unit_normal(k) : normal_of(vector_of(metrics_of(cpu, k)[node]));
        const real area = cartesian ? area_of(cpu, batch, k) : R(1);
        real rate = R(0);
        for (ptrdiff_t j = 0; j < points; j++)
            rate += OPERATOR(cpu->view.derivative)[i * points + j] * along(at[(j - i) * stride].velocity, n);
        sum = with_direction(sum, area * rate,
                             cartesian ? inverse_areas[k] : reciprocal(root(squared_length(n.direction))));
        const scalar lift = cpu->inverse_weights[0];
        if (i == 0 || i == points - 1)
            sensor.at[SENSOR_OUTFLOW] += (i ? lift : -lift) * weight * area * at->density * along(at->velocity, n);
        if (i > 0)
            sensor = with_neighbours(sensor, c, at[-stride], *at);
    }
    return with_node(sensor, c, *at, weight, sum);
}

POINTWISE struct shock_sensor sense_with(int points, bool cartesian, const struct cpu *cpu, struct constants c,
                                         int32_t batch)
{
    struct shock_sensor sensor = {{R(0)}};
    real inverse_areas[DIMENSION] = {R(0)};
    if (cartesian)
        for (int k = 0; k < DIMENSION; k++)
            inverse_areas[k] = reciprocal(area_of(cpu, batch, k));
    for (int line = 0; line < cpu->face_nodes; line++) {
#pragma GCC unroll 4
        for (int i = 0; i < points; i++) {
            const int places[] = {i, DIMENSION == 2 ? line : line % points, line / points};
            sensor = sense_node(points, cartesian, cpu, c, batch, line * points + i, places, inverse_areas, sensor);
        }
    }
#ifdef HAS_CLEANING
    if (any_lane(sensor.at[SENSOR_INVERSE_BETA] > R(STRONG_FIELD)))
        return sense_field(points, cartesian, cpu, batch, sensor);
#endif
    return sensor;
}

/* From cpu->work.points. */
static struct blend blend_of_batch(const struct cpu *cpu, const struct constants *c, int32_t batch,
                                   enum indicator_modes modes)
{
    const struct blend_rule rule = cpu->shocks.blend_rules[modes];
    const real alpha = cpu->shocks.all_quiet ? R(0) : indicated_alpha(&cpu->view, rule, modes, batch);
    if (!rule.graded || !any_lane(alpha > R(0)))
        return plain_blend(alpha);
    return graded_blend(rule, alpha, VALUE_AT(cpu->view.modal_energies, batch, HIGHEST_MODE, 0),
                        !cpu->view.cartesian        ? sense_with(cpu->points, false, cpu, *c, batch)
                        : cpu->points == SHORT_LINE ? sense_with(SHORT_LINE, true, cpu, *c, batch)
                                                    : sense_with(cpu->points, true, cpu, *c, batch));
}
#endif
