/* The gradients in a batch of elements, and the stresses that follow from them.
 *     J grad q = sum over directions of weak (Ja q) + sum over faces of {q} n area / w
 *
 * A node's own value cancels between the two sums. So its gradient is a sum over the other nodes of its lines, and over
 * the values across the faces that it lies on. That sum stays in registers, and so do the stresses. */
#pragma once

#include "cpu/elements/viscous_divergence.h"
#include "cpu/mortars/stresses.h"

#if HAS_VISCOSITY
/* Sets cpu->work.outer_values, which are q n / (2 w) with the sign of n. A lane whose face does not conform reads its
 * own values instead, and so takes back its own half of {q}. */
static void set_outer_values(struct cpu *cpu, const struct constants *constants, int32_t batch, int face)
{
    const struct constants c = *constants;
    const struct route *route = &cpu->routes.neighbours[batch * FACES + face];
    struct lane_sources sources;
    follow_route(cpu, solution_of(cpu), route, &sources);
    const real half_lift = splat((face % 2 ? 1 : -1) * cpu->inverse_weights[0] / 2);
    const real lift = choose(mask_of_lanes(route->marked), half_lift, -half_lift);
    const int count = cpu->face_nodes;
    struct state *restrict outer = &cpu->work.outer_values[face * count];
    for (int node = 0; node < count; node++) {
        if (node % 2)
            prefetch_some(&cpu->work.prefetch);
        set_diffused(&outer[node], state_scale(lift, diffused_of(c, gather_node(&sources, node))));
    }
}

static void add_boundary_values(struct cpu *cpu, int32_t batch, int face)
{
    const struct view *view = &cpu->view;
    const struct route *route = cpu->routes.boundary_values ? &cpu->routes.boundary_values[batch * FACES + face] : NULL;
    if (!route || !route->marked)
        return;
    const real lift = choose(mask_of_lanes(route->marked), splat((face % 2 ? 1 : -1) * cpu->inverse_weights[0]), R(0));
    struct lane_sources sources;
    follow_route(cpu, (struct layer){.traces = face_terms_of(view, 0).data}, route, &sources);
    for (int node = 0; node < cpu->face_nodes; node++)
        add_to_diffused(&cpu->work.outer_values[face * cpu->face_nodes + node], lift, gather_node(&sources, node));
}

/* Returns whether it has added to cpu->work.face_terms. */
static bool add_mortar_terms(struct cpu *cpu, int32_t batch, int face)
{
    const struct view *view = &cpu->view;
    const struct route *route = cpu->routes.mortar_terms ? &cpu->routes.mortar_terms[batch * FACES + face] : NULL;
    if (!route || !route->marked)
        return false;
    const real lift = splat(cpu->inverse_weights[0]);
    const mask on_right = mask_of_lanes(cpu->routes.fluxes[batch * FACES + face].marked);
    const real weight = choose(mask_of_lanes(route->marked), choose(on_right, -lift, lift), R(0));
    const int32_t *nodes = node_table(cpu, face, 0);
    for (int j = 0; j < DIMENSION; j++) {
        struct lane_sources sources;
        follow_route(cpu, (struct layer){.traces = face_terms_of(view, j).data}, route, &sources);
        for (int node = 0; node < cpu->face_nodes; node++)
            add_to_diffused(&cpu->work.face_terms[nodes[node] * DIMENSION + j], weight, gather_node(&sources, node));
    }
    return true;
}

/* A node, and its place on each of its lines. */
struct node_place {
    int node, along[3];
};

/* Adds q Ja times a weight. */
POINTWISE void add_to_strain(struct strain *sum, real weight, const struct metric *metric, const struct state *values)
{
    UNROLL
    for (int j = 0; j < DIMENSION; j++)
        add_slope(sum, j, weight * metric->at[j], *values);
}

/* J times a node's strain. In a box Ja is the same at all nodes, and comes last. */
POINTWISE struct strain strain_sum(int points, bool cartesian, const struct cpu *cpu, int32_t batch,
                                   struct node_place at)
{
    const int face_nodes = integer_power(points, DIMENSION - 1);
    const char *values = (const char *)&cpu->work.residual[at.node];
    struct strain sum = no_strain();
    UNROLL
    for (int k = 0; k < DIMENSION; k++) {
        const struct metric *metric = cartesian ? NULL : &cpu->work.metrics[k * points * face_nodes + at.node];
        const int i = at.along[k];
        const struct line_term *terms = cpu->viscous.line_terms[k][i];
        struct state slope = no_strain().layers[0];
        for (int j = 0; j < points - 1; j++) {
            const struct state *other = (const struct state *)(values + terms[j].to_values);
            if (cartesian)
                add_to_diffused(&slope, splat(terms[j].weight), *other);
            else
                add_to_strain(&sum, splat(terms[j].weight),
                              (const struct metric *)((const char *)metric + terms[j].to_metric), other);
        }
        if (i == 0 || i == points - 1) {
            const int line = at.along[k == 0] + (DIMENSION == 3 ? points * at.along[k == 2 ? 1 : DIMENSION - 1] : 0);
            const struct state *outer = &cpu->work.outer_values[(2 * k + (i > 0)) * face_nodes + line];
            if (cartesian)
                add_to_diffused(&slope, R(1), *outer);
            else
                add_to_strain(&sum, R(1), metric, outer);
        }
        if (cartesian)
            add_slope(&sum, k, area_of(cpu, batch, k), slope);
    }
    return sum;
}

/* From J times the strain. */
POINTWISE struct viscous_flux stresses_at(bool cartesian, const struct cpu *cpu, struct constants c, int32_t batch,
                                          int node, struct strain strain, bool has_face_terms)
{
    if (has_face_terms) {
        UNROLL
        for (int j = 0; j < DIMENSION; j++) {
            struct state *terms = &cpu->work.face_terms[node * DIMENSION + j];
            add_slope(&strain, j, R(1), *terms);
            set_diffused(terms, zero_state());
        }
    }
    const real inverse_jacobian = inverse_jacobian_in(cartesian, &cpu->view, batch, node);
    UNROLL
    for (int i = 0; i < VISCOUS_ENTRIES; i++)
        ENTRY(strain, i) *= inverse_jacobian;
    return viscous_flux_at(&cpu->view, c, batch, node, cpu->work.residual[node], strain);
}

/* Brings a node's geometry into the first-level cache. The lines along z have brought their metrics. */
POINTWISE void look_a_plane_ahead(const struct cpu *cpu, int32_t batch, int node)
{
    for (int k = 0; k < 2; k++)
        prefetch_now(&metrics_of(cpu, k)[node], sizeof(struct metric));
    prefetch_now(&inverse_jacobians_of(&cpu->view, batch)[node], sizeof(real));
}

/* Sets cpu->work.viscous_fluxes on a plane of nodes. */
POINTWISE void set_plane_fluxes(int points, bool cartesian, struct cpu *cpu, struct constants c, int32_t batch,
                                int plane, bool has_face_terms)
{
    for (int j = 0; j < points; j++)
        for (int i = 0; i < points; i++) {
            const int in_plane = j * points + i;
            const struct node_place at = {plane * points * points + in_plane, {i, j, plane}};
            if (DIMENSION == 3)
                prefetch_some(&cpu->work.prefetch);
            if (DIMENSION == 3 && !cartesian)
                look_a_plane_ahead(cpu, batch, smaller(at.node + points * points, cpu->nodes - 1));
            const struct strain sum = strain_sum(points, cartesian, cpu, batch, at);
            prefetch_some(&cpu->work.prefetch);
            const struct viscous_flux stresses = stresses_at(cartesian, cpu, c, batch, at.node, sum, has_face_terms);
            UNROLL
            for (int k = 0; k < DIMENSION; k++) {
                const struct normal n = cartesian ? unit_normal(k) : normal_of(vector_of(metrics_of(cpu, k)[at.node]));
                store_diffused(&cpu->work.viscous_fluxes[k][k < 2 ? in_plane : at.node],
                               viscous_flux_along(stresses, n));
            }
            if (has_face_terms) {
                UNROLL
                for (int entry = 0; entry < VISCOUS_ENTRIES; entry++)
                    ENTRY(cpu->work.stresses[at.node], entry) = ENTRY(stresses, entry);
            }
        }
}

POINTWISE void set_viscous_results(int points, bool cartesian, struct cpu *cpu, struct constants c, int32_t batch,
                                   bool has_face_terms)
{
    for (int plane = 0; plane < integer_power(points, DIMENSION - 2); plane++) {
        set_plane_fluxes(points, cartesian, cpu, c, batch, plane, has_face_terms);
        UNROLL
        for (int k = 0; k < 2; k++)
            subtract_divergence(points, cartesian, cpu, batch, k, (struct range){plane * points, points});
    }
    if (DIMENSION == 3)
        subtract_divergence(points, cartesian, cpu, batch, DIMENSION - 1, (struct range){0, points * points});
}

/* The diffused values borrow cpu->work.residual, which is in the cache. */
NOT_INLINED static void set_stresses(struct cpu *cpu, const struct constants *constants, int32_t batch)
{
    const struct constants c = *constants;
    const struct state *state = states_of(cpu->view.state, batch);
    bool has_face_terms = false;
    for (int face = 0; face < FACES; face++) {
        set_outer_values(cpu, constants, batch, face);
        if (cpu->routes.neighbours[batch * FACES + face].marked != (1U << LANES) - 1) {
            add_boundary_values(cpu, batch, face);
            has_face_terms |= add_mortar_terms(cpu, batch, face);
        }
    }
    for (int node = 0; node < cpu->nodes; node++)
        set_diffused(&cpu->work.residual[node], diffused_of(c, state[node]));
    load_metrics(cpu, batch);
    if (cpu->points == SHORT_LINE && cpu->view.cartesian)
        set_viscous_results(SHORT_LINE, true, cpu, c, batch, has_face_terms);
    else if (cpu->points == SHORT_LINE)
        set_viscous_results(SHORT_LINE, false, cpu, c, batch, has_face_terms);
    else if (cpu->view.cartesian)
        set_viscous_results(cpu->points, true, cpu, c, batch, has_face_terms);
    else
        set_viscous_results(cpu->points, false, cpu, c, batch, has_face_terms);
    if (has_face_terms)
        keep_large_faces(cpu, batch);
}
#endif
