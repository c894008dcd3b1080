/* What boundaries read of the elements behind them. An item holds boundary slots, which share one rule. */
#pragma once

#include "kernels/view.h"

KERNEL_CODE struct boundary_rule boundary_rule_at(const struct view *view, int32_t item)
{
    return ARRAY_OF(struct boundary_rule, view->boundary_rules)[(item * LANES - view->first_boundary) / SLOT_ALIGNMENT];
}

/* What the boundary's formulas give. */
KERNEL_CODE struct state given_state(const struct view *view, struct boundary_rule rule, int32_t item, int node)
{
    return rule.has_given ? state_at(view->traces, item + view->buffer_shift / LANES, node) : zero_state();
}

/* For each lane, an element and one of its nodes. */
struct inner_nodes {
    int32_t elements[LANES], nodes[LANES];
};

/* Those at a node of the faces, or `depth` nodes further in. */
KERNEL_CODE struct inner_nodes inner_nodes_at(const struct view *view, int32_t item, int node, int depth)
{
    struct inner_nodes inner;
    for (int lane = 0; lane < LANES; lane++) {
        const struct trace own = ARRAY_OF(struct face, view->faces)[item * LANES + lane].left;
        inner.elements[lane] = own.index;
        inner.nodes[lane] = INTEGERS(view->trace_nodes)[trace_table(own.face, 0, view->face_nodes) + node] +
                            depth * inward_stride(view->points, own.face);
    }
    return inner;
}

/* An array with one point has the same value at all nodes. */
KERNEL_CODE real inner_value(struct array array, const struct inner_nodes *inner, int component)
{
    real value = R(0);
    for (int lane = 0; lane < LANES; lane++)
        LANE(value, lane) =
            SCALAR_AT(array, inner->elements[lane], component, array.points > 1 ? inner->nodes[lane] : 0);
    return value;
}

KERNEL_CODE struct state inner_state(const struct view *view, const struct inner_nodes *inner)
{
    struct state u;
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = inner_value(view->state, inner, v);
    return u;
}

KERNEL_CODE real potential_behind(const struct view *view, int32_t item, int node, int depth)
{
    if (!view->potential.width)
        return R(0);
    const struct inner_nodes inner = inner_nodes_at(view, item, node, depth);
    return inner_value(view->potential, &inner, 0);
}

/* A backend may have gathered these, as layers[depth][node]. */
KERNEL_CODE struct state state_behind(const struct view *view, const struct state *layers, int32_t item, int node,
                                      int depth)
{
    if (layers)
        return layers[depth * view->face_nodes + node];
    const struct inner_nodes inner = inner_nodes_at(view, item, node, depth);
    return inner_state(view, &inner);
}

KERNEL_CODE struct outflow_means interior_at(const struct view *view, struct constants c, const struct state *layers,
                                             int32_t item, int node, struct state at_face, struct normal n)
{
    const int points = view->points;
    const bool has_gravity = view->potential.width > 0;
    const real height = potential_behind(view, item, node, 0);
    struct outflow_means sum = no_outflow_means();
    KEEP_ROLLED
    for (int i = 1; i < points; i++)
        sum = add_to_normal_mean(c, sum, splat(OPERATOR(view->weights)[i]), at_face,
                                 state_behind(view, layers, item, node, i), has_gravity,
                                 potential_behind(view, item, node, i) - height);
    if (!any_lane(is_entering(c, at_face, n)))
        return sum;
    KEEP_ROLLED
    for (int stride = 1; stride < view->face_nodes; stride *= points) {
        const int first = node - node / stride % points * stride;
        KEEP_ROLLED
        for (int i = 0; i < points; i++)
            sum = add_to_face_mean(c, sum, splat(OPERATOR(view->weights)[i]), at_face,
                                   state_behind(view, layers, item, first + i * stride, 0), has_gravity,
                                   potential_behind(view, item, first + i * stride, 0) - height);
    }
    return sum;
}

KERNEL_CODE struct state outer_state_at(const struct view *view, struct constants c, struct boundary_rule rule,
                                        const struct state *layers, int32_t item, int node, struct state inner)
{
    const struct normal n = face_normal_at(view, item, node).unit;
    return outer_state(c, rule, inner,
                       rule.reads_interior ? interior_at(view, c, layers, item, node, inner, n) : no_outflow_means(),
                       given_state(view, rule, item, node), n);
}
