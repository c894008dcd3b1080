/* The gradients in a batch of elements, and the stresses that follow from them.
 *     J grad q = sum over directions of weak (Ja q) + sum over faces of {q} n area / w */
#pragma once

#include "cpu/look_ahead.h"
#include "cpu/volume.h"

#if HAS_VISCOSITY
static inline struct state *gradients_along(const struct cpu *cpu, int axis)
{
    return &cpu->work.gradients[axis * cpu->nodes];
}

POINTWISE void add_gradient_lines(int points, struct cpu *cpu, struct sweep sweep, int component)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++) {
        struct state fluxes[MAX_POINTS];
        prefetch_some(&cpu->work.gradient_prefetch);
        for (int j = 0, node = starts[line]; j < points; j++, node += stride)
            fluxes[j] = state_scale(sweep.axis == ANY_DIRECTION ? sweep.metrics[node].at[component] : sweep.area,
                                    cpu->work.diffused[node]);
        const bool adding = sweep.axis == ANY_DIRECTION && sweep.direction > 0;
        add_weak_line(points, FIRST_DIFFUSED, adding, cpu, fluxes, &gradients_along(cpu, component)[starts[line]],
                      stride);
    }
}

POINTWISE void add_gradient_sweep(int points, struct cpu *cpu, struct sweep sweep)
{
    if (sweep.axis != ANY_DIRECTION)
        add_gradient_lines(points, cpu, sweep, sweep.axis);
    for (int component = 0; sweep.axis == ANY_DIRECTION && component < DIMENSION; component++)
        add_gradient_lines(points, cpu, sweep, component);
}

static void add_gradient_volume(struct cpu *cpu, int32_t batch, const real *areas)
{
    if (cpu->points == 4)
        EACH_SWEEP(add_gradient_sweep(4, cpu, sweep));
    else
        EACH_SWEEP(add_gradient_sweep(cpu->points, cpu, sweep));
}

/* A lane whose face does not conform reads its own element, and counts it with the weight 0. */
static void add_conforming_face(struct cpu *cpu, struct constants c, int32_t batch, int face, real area)
{
    const scalar lift = (scalar)((face % 2 ? 0.5 : -0.5) / cpu->mesh->basis.weights[0]);
    const struct route *route = &cpu->routes.neighbours[batch * FACES + face];
    struct lane_sources sources;
    follow_route(cpu, solution_of(cpu), route, &sources);
    const real weight = choose(mask_of_lanes(route->marked), splat(lift), R(0));
    const int32_t *nodes = node_table(cpu, face, 0);
    const int count = cpu->face_nodes;
    const struct metric *metrics = cpu->geometry.cells ? NULL : metrics_of(cpu, batch, face / 2);
    const struct state *diffused = cpu->work.diffused;
    struct state *gradients = gradients_along(cpu, metrics ? 0 : face / 2);
    const int apart = cpu->nodes;
    for (int node = 0; node < count; node++) {
        const int own = nodes[node];
        prefetch_some(&cpu->work.gradient_prefetch);
        const struct state other = gather_node(&sources, node);
        const struct state sum = state_add(diffused[own], R(1), diffused_of(c, other));
        if (!metrics)
            add_to_diffused(&gradients[own], weight * area, sum);
        for (int j = 0; metrics && j < DIMENSION; j++)
            add_to_diffused(&gradients[j * apart + own], weight * metrics[own].at[j], sum);
    }
}

/* A lane whose face conforms reads another lane's, and counts it with the weight 0. */
static void add_stored_face(struct cpu *cpu, int32_t batch, int face)
{
    const struct faces *faces = &cpu->mesh->faces;
    const scalar lift = (scalar)(1 / cpu->mesh->basis.weights[0]);
    struct link links[LANES];
    int32_t stored = 0;
    real weight = R(0);
    for (int lane = 0; lane < LANES; lane++) {
        links[lane] = link_in(cpu, batch, lane, face);
        weight[lane] = links[lane].slot < faces->first_buffered ? 0 : links[lane].is_right ? -lift : lift;
        stored = larger(stored, links[lane].slot);
    }
    struct trace entries[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t slot = links[lane].slot < faces->first_buffered ? stored : links[lane].slot;
        entries[lane] = (struct trace){slot + faces->buffer_shift, BUFFERED, links[lane].orientation};
    }
    const struct route route = route_for(entries);
    const int32_t *nodes = node_table(cpu, face, 0);
    for (int j = 0; j < DIMENSION; j++) {
        struct lane_sources sources;
        follow_route(cpu, (struct layer){.traces = cpu->viscous.face_terms[j]}, &route, &sources);
        for (int node = 0; node < cpu->face_nodes; node++)
            add_to_diffused(&gradients_along(cpu, j)[nodes[node]], weight, gather_node(&sources, node));
    }
}

static void store_stresses(struct cpu *cpu, struct constants c, int32_t batch, real cell_inverse_jacobian)
{
    struct state *first = layer_batch(cpu, cpu->viscous.stresses[0], batch);
    struct state *second = layer_batch(cpu, cpu->viscous.stresses[1], batch);
    struct state *gradients = cpu->work.gradients;
    const int nodes = cpu->nodes;
    for (int node = 0; node < nodes; node++) {
        const real factor =
            cpu->geometry.cells ? cell_inverse_jacobian : cpu->geometry.inverse_jacobian[(size_t)batch * nodes + node];
        struct gradient gradient;
        UNROLL
        for (int j = 0; j < DIMENSION; j++)
            gradient.along[j] = state_scale(factor, gradients[j * nodes + node]);
        const struct viscous_flux flux = viscous_flux_of(c, cpu->work.diffused[node], gradient);
        first[node] = flux.layers[0];
        second[node] = flux.layers[1];
    }
}

static void set_stresses(struct cpu *cpu, const struct constants *constants, int32_t batch)
{
    const struct constants c = *constants;
    const struct cell_factors factors = cell_factors_of(cpu, batch);
    const struct state *state = element_batch(cpu, cpu->state, batch);
    plan_gradient_prefetch(cpu, batch, (DIMENSION * (cpu->geometry.cells ? 1 : DIMENSION) + FACES) * cpu->face_nodes);
    for (int node = 0; node < cpu->nodes; node++)
        cpu->work.diffused[node] = diffused_of(c, state[node]);
    add_gradient_volume(cpu, batch, factors.area);
    for (int face = 0; face < FACES; face++) {
        add_conforming_face(cpu, c, batch, face, factors.area[face / 2]);
        if (cpu->routes.neighbours[batch * FACES + face].marked != (1U << LANES) - 1)
            add_stored_face(cpu, batch, face);
    }
    store_stresses(cpu, c, batch, factors.inverse_jacobian);
}
#endif
