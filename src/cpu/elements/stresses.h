/* The gradients in a batch of elements, and the stresses that follow from them.
 *     J grad q = sum over directions of weak (Ja q) + sum over faces of {q} n area / w
 *
 * A node's own value cancels between the two sums. So its gradient is a sum over the other nodes of its lines, and over
 * the values across the faces that it lies on. That sum stays in registers, and only the stresses are stored. */
#pragma once

#include "cpu/elements/volume.h"

#if HAS_VISCOSITY
/* Sets cpu->work.outer_values, which are q n / (2 w) with the sign of n. A lane whose face does not conform reads its
 * own values instead, and so takes back its own half of {q}. */
static void set_outer_values(struct cpu *cpu, const struct constants *constants, int32_t batch, int face)
{
    const struct constants c = *constants;
    const struct route *route = &cpu->routes.neighbours[batch * FACES + face];
    struct lane_sources sources;
    follow_route(cpu, solution_of(cpu), route, &sources);
    const real half_lift = R((face % 2 ? 0.5 : -0.5) / cpu->mesh->basis.weights[0]);
    const real lift = choose(mask_of_lanes(route->marked), half_lift, -half_lift);
    const int count = cpu->face_nodes;
    struct state *restrict outer = &cpu->work.outer_values[face * count];
    for (int node = 0; node < count; node++) {
        if (node % 2)
            prefetch_some(&cpu->work.prefetch);
        set_diffused(&outer[node], state_scale(lift, diffused_of(c, gather_node(&sources, node))));
    }
}

/* To the entries of the lanes whose face has one of these slots, which it marks. The others read one of theirs. */
static bool find_entries(const struct cpu *cpu, int32_t batch, int face, struct range slots, struct route *route)
{
    struct link links[LANES];
    unsigned lanes = 0;
    for (int lane = 0; lane < LANES; lane++) {
        links[lane] = link_in(cpu, batch, lane, face);
        lanes |= (unsigned)(links[lane].slot >= slots.first && links[lane].slot < slots.first + slots.count) << lane;
    }
    if (!lanes)
        return false;
    struct trace entries[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const struct link link = links[lanes >> lane & 1 ? lane : __builtin_ctz(lanes)];
        entries[lane] = (struct trace){link.slot + cpu->view.buffer_shift, BUFFERED, link.orientation};
    }
    *route = route_for(entries);
    route->marked = (uint16_t)lanes;
    return true;
}

static void add_boundary_values(struct cpu *cpu, int32_t batch, int face)
{
    const struct view *view = &cpu->view;
    struct route route;
    if (!find_entries(cpu, batch, face, (struct range){view->first_boundary, view->first_small - view->first_boundary},
                      &route))
        return;
    const real lift = choose(mask_of_lanes(route.marked), R((face % 2 ? 1 : -1) / cpu->mesh->basis.weights[0]), R(0));
    struct lane_sources sources;
    follow_route(cpu, (struct layer){.traces = face_terms_of(view, 0).data}, &route, &sources);
    for (int node = 0; node < cpu->face_nodes; node++)
        add_to_diffused(&cpu->work.outer_values[face * cpu->face_nodes + node], lift, gather_node(&sources, node));
}

/* Returns whether it has added to cpu->work.face_terms. */
static bool add_mortar_terms(struct cpu *cpu, int32_t batch, int face)
{
    const struct view *view = &cpu->view;
    struct route route;
    if (view->mortars == 0 ||
        !find_entries(cpu, batch, face,
                      (struct range){view->first_small, cpu->mesh->faces.slot_count - view->first_small}, &route))
        return false;
    const real lift = R(1 / cpu->mesh->basis.weights[0]);
    const mask on_right = mask_of_lanes(cpu->routes.fluxes[batch * FACES + face].marked);
    const real weight = choose(mask_of_lanes(route.marked), choose(on_right, -lift, lift), R(0));
    const int32_t *nodes = node_table(cpu, face, 0);
    for (int j = 0; j < DIMENSION; j++) {
        struct lane_sources sources;
        follow_route(cpu, (struct layer){.traces = face_terms_of(view, j).data}, &route, &sources);
        for (int node = 0; node < cpu->face_nodes; node++)
            add_to_diffused(&cpu->work.face_terms[nodes[node] * DIMENSION + j], weight, gather_node(&sources, node));
    }
    return true;
}

/* A node, and its place on each of its lines. */
struct node_place {
    int node, along[DIMENSION];
};

/* Adds q Ja times a weight. */
POINTWISE void add_to_strain(struct strain *sum, real weight, const struct metric *metric, const struct state *values)
{
    UNROLL
    for (int j = 0; j < DIMENSION; j++)
        add_slope(sum, j, weight * metric->at[j], *values);
}

/* Adds what some directions give to J times a node's strain. In a box Ja is the same at all nodes, and comes last. */
POINTWISE struct strain with_directions(int points, bool cartesian, struct range directions, const struct cpu *cpu,
                                        int32_t batch, struct node_place at, struct strain sum)
{
    const int face_nodes = integer_power(points, DIMENSION - 1);
    const char *values = (const char *)&cpu->work.residual[at.node];
    UNROLL
    for (int k = directions.first; k < directions.first + directions.count; k++) {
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

POINTWISE void store_layers(const struct state layers[STRESS_LAYERS], struct state *first, struct state *second)
{
    *first = layers[0];
    UNROLL
    for (int v = 0; v < VISCOUS_ENTRIES - VARIABLES; v++)
        second->at[v] = layers[1].at[v];
}

/* With `by_columns` the lines along z come first, one after another. Those of a large element would otherwise leave the
 * first-level cache between their nodes. */
POINTWISE void store_stresses(int points, bool cartesian, bool by_columns, struct cpu *cpu, struct constants c,
                              int32_t batch, bool has_face_terms)
{
    struct state *restrict first = layer_batch(cpu, cpu->viscous.stresses[0], batch);
    struct state *restrict second = layer_batch(cpu, cpu->viscous.stresses[1], batch);
    const real *inverse_jacobians = item_of(cpu->view.inverse_jacobians, batch);
    const struct state *diffused = cpu->work.residual;
#if DIMENSION == 3
    if (by_columns)
        for (int line = 0; line < points * points; line++)
            for (struct node_place at = {line, {line % points, line / points}}; at.along[2] < points;
                 at.along[2]++, at.node += points * points)
                store_layers(
                    with_directions(points, cartesian, (struct range){2, 1}, cpu, batch, at, no_strain()).layers,
                    &first[at.node], &second[at.node]);
#endif
    for (struct node_place at = {0}; at.node < integer_power(points, DIMENSION); at.node++) {
        prefetch_some(&cpu->work.prefetch);
        struct strain strain =
            with_directions(points, cartesian, (struct range){0, DIMENSION - by_columns}, cpu, batch, at,
                            by_columns ? (struct strain){{first[at.node], second[at.node]}} : no_strain());
        if (has_face_terms) {
            UNROLL
            for (int j = 0; j < DIMENSION; j++) {
                struct state *terms = &cpu->work.face_terms[at.node * DIMENSION + j];
                add_slope(&strain, j, R(1), *terms);
                set_diffused(terms, zero_state());
            }
        }
        UNROLL
        for (int i = 0; i < STRESS_LAYERS; i++)
            strain.layers[i] = state_scale(inverse_jacobians[cartesian ? 0 : at.node], strain.layers[i]);
        const struct viscous_flux flux = viscous_flux_at(&cpu->view, c, batch, at.node, diffused[at.node], strain);
        store_layers(flux.layers, &first[at.node], &second[at.node]);
        UNROLL
        for (int k = 0; k < DIMENSION; k++) {
            if (++at.along[k] < points)
                break;
            at.along[k] = 0;
        }
    }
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
        store_stresses(SHORT_LINE, true, false, cpu, c, batch, has_face_terms);
    else if (cpu->points == SHORT_LINE)
        store_stresses(SHORT_LINE, false, false, cpu, c, batch, has_face_terms);
    else if (cpu->view.cartesian)
        store_stresses(cpu->points, true, DIMENSION == 3, cpu, c, batch, has_face_terms);
    else
        store_stresses(cpu->points, false, DIMENSION == 3, cpu, c, batch, has_face_terms);
}
#endif
