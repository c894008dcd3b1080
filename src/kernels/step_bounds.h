/* What bounds the next step. The backends reduce the first bounds themselves, as every step needs them.
 *     sigma = max over elements of the sum over directions of max over nodes of |Ja| (|v . n| + c) / J */
#pragma once

#include "kernels/diffusion.h"

/* Of some nodes of an element. */
struct node_bounds {
    real along[2][DIMENSION]; /* [STEP_BOUND_SIGNAL, STEP_BOUND_DIFFUSION][direction] */
    real drift, cleaning;
    mask unphysical, cold;
};

/* `first` is the element's first node, and `metrics` has Ja of each direction or is NULL. */
KERNEL_CODE void add_node_bounds(bool cartesian, const struct view *view, struct constants c, int32_t item, int node,
                                 const struct vector *metrics, struct point q, struct point first,
                                 struct node_bounds *bounds)
{
    const real factor = inverse_jacobian_at(view, item, node);
    real drift = R(0);
    UNROLL
    for (int k = 0; k < DIMENSION; k++) {
        const struct vector metric = metrics ? metrics[k] : metric_in(cartesian, view, item, k, node);
        const real signal = cartesian ? fastest_signal(c, q, unit_normal(k)) * (metric.at[k] * factor)
                                      : metric_signal(c, q, metric) * factor;
        bounds->along[STEP_BOUND_SIGNAL][k] = real_max(bounds->along[STEP_BOUND_SIGNAL][k], signal);
        if (HAS_VISCOSITY && view->stresses.width)
            bounds->along[STEP_BOUND_DIFFUSION][k] =
                real_max(bounds->along[STEP_BOUND_DIFFUSION][k],
                         metric_diffusion(c, diffusion_at(view, item, node), q, metric, factor));
        drift += cartesian ? metric.at[k] * metric_transport(c, q, unit_normal(k))
                           : metric_transport(c, q, normal_of(metric));
    }
    if (MAGNETIC_FIELD > 0) {
        bounds->drift = real_max(bounds->drift, drift * factor);
        bounds->cleaning = real_max(bounds->cleaning, min_cleaning_speed(c, q));
    }
    bounds->unphysical |= is_physical(q) == in_all_lanes(false);
    bounds->cold |= is_cold(q, first);
}

/* `points` holds those of the item, or is NULL. */
KERNEL_CODE struct point point_at(const struct view *view, struct constants c, const struct point *points, int32_t item,
                                  int node)
{
    return points ? points[node] : point_of(c, state_at(view->state, item, node));
}

KERNEL_CODE real cold_flow_at(const struct view *view, struct constants c, const struct point *points, int32_t item,
                              int node)
{
    const struct point q = point_at(view, c, points, item, node);
    const mask cold = is_cold(q, point_at(view, c, points, item, 0));
    if (!any_lane(cold))
        return R(0);
    struct cold_terms change = {zero_vector(), zero_vector(), R(0)};
    KEEP_ROLLED
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= view->points) {
        const int i = node / stride % view->points;
        const struct vector metric =
            scale(inverse_jacobian_at(view, item, node), metric_at(view, item, direction, node));
        KEEP_ROLLED
        for (int j = 0; j < view->points; j++)
            change = with_line_node(change, q, point_at(view, c, points, item, node + (j - i) * stride),
                                    normal_of(scale(splat(OPERATOR(view->derivative)[i * view->points + j]), metric)));
    }
    return choose(cold, cold_flow_rate(c, change, q), R(0));
}

KERNEL_CODE void cold_flow_bound(struct kernel_context *k, int32_t item, int node)
{
    raise_maximum(k, STEP_BOUND_COLD_FLOW, cold_flow_at(k->view, k->inputs->c, NULL, item, node));
}

KERNEL_CODE struct vector inner_metric(const struct view *view, const struct inner_nodes *inner, int direction)
{
    struct vector metric = zero_vector();
    for (int lane = 0; lane < LANES; lane++) {
        const struct vector own = metric_at(view, inner->elements[lane] / LANES, direction, inner->nodes[lane]);
        UNROLL
        for (int m = 0; m < DIMENSION; m++)
            LANE(metric.at[m], lane) = LANE(own.at[m], inner->elements[lane] % LANES);
    }
    return metric;
}

KERNEL_CODE void boundary_bound(struct kernel_context *k, int32_t item, int node)
{
    const struct view *view = k->view;
    const struct constants c = k->inputs->c;
    struct boundary_rule rule = boundary_rule_at(view, item);
    if (!enters_step_bound(rule))
        return;
    rule.reads_interior = false;
    const struct inner_nodes inner = inner_nodes_at(view, item, node, 0);
    const struct point q = point_of(c, outer_state_at(view, c, rule, NULL, item, node, inner_state(view, &inner)));
    real signal = R(0);
    KEEP_ROLLED
    for (int direction = 0; direction < DIMENSION; direction++)
        signal += metric_signal(c, q, inner_metric(view, &inner, direction));
    signal *= inner_value(view->inverse_jacobians, &inner, 0);
    raise_maximum(k, STEP_BOUND_BOUNDARY, signal);
    if (view->boundary_signals.width)
        VALUE_AT(view->boundary_signals, item - view->first_boundary / LANES, 0, node) = signal;
}

/* Fills each state's worth of the scratch array with the primitive variables of a trial. The first is the state. */
KERNEL_CODE void source_trials(struct kernel_context *k, int32_t item, int node)
{
    const struct constants c = k->inputs->c;
    const struct array trials = k->task->scratch;
    const struct state u = state_at(k->view->state, item, node);
    const struct state moved = k->task->perturbed ? perturbed(c, u) : u;
    KEEP_ROLLED
    for (int variable = -1, first = 0; first < trials.width; variable++) {
        if (variable >= 0 && !(k->task->perturbed >> variable & 1))
            continue;
        const struct state primitives = primitives_of(point_of(c, trial_state(u, moved, variable)));
        UNROLL
        for (int v = 0; v < VARIABLES; v++)
            if (k->task->primitives_read >> v & 1)
                VALUE_AT(trials, in_chunk(k, item), first + v, node) = primitives.at[v];
        first += VARIABLES;
    }
}

/* In the next two, the scratch array holds the source at those trials. */
KERNEL_CODE void stiffness_bound(struct kernel_context *k, int32_t item, int node)
{
    raise_maximum(k, STEP_BOUND_STIFFNESS,
                  stiffness_at(k->inputs->c, state_at(k->view->state, item, node), k->task->perturbed,
                               node_set_of(k->task->scratch, in_chunk(k, item)), node));
}

/* Its mean over the element, from its values on the faces. */
KERNEL_CODE struct vector potential_gradient(const struct view *view, int32_t item)
{
    struct vector sum = zero_vector();
    for (int face = 0; face < FACES; face++)
        for (int i = 0; i < view->face_nodes; i++) {
            const int node = INTEGERS(view->trace_nodes)[trace_table(face, 0, view->face_nodes) + i];
            const real weight = R(face % 2 ? 1 : -1) * OPERATOR(view->face_weights)[i];
            sum = add(sum, scale(weight * potential_at(view, item, node), metric_at(view, item, face / 2, node)));
        }
    return scale(R(1) / volume_of(view, item), sum);
}

KERNEL_CODE void loss_bound(struct kernel_context *k, int32_t item, int index)
{
    const struct view *view = k->view;
    const struct state source =
        k->task->scratch.width ? mean_over(view, item, node_set_of(k->task->scratch, in_chunk(k, item))) : zero_state();
    const struct vector gradient = view->potential.width ? potential_gradient(view, item) : zero_vector();
    const struct state mean_state = mean_state_of(view, item);
    raise_maximum(k, STEP_BOUND_LOSS, loss_rate(k->inputs->c, mean_state, source, gradient));
    if (SINGLE_PRECISION)
        raise_maximum(k, STEP_BOUND_SOURCE, source_rate(mean_state, source));
}
