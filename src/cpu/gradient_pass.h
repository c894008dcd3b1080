/* The first half of the viscous terms: the gradients of the diffused values, and the stresses that follow from them.
 *
 * An element reads its conforming neighbours itself. For the other faces, which are few, cpu->lifts[j] holds the face's
 * values times component j of its normal. */
#pragma once

#include "cpu/halo.h"
#include "cpu/mortar_operators.h"
#include "cpu/viscous_fluxes.h"

#if HAS_VISCOSITY
static void gather_diffused(struct cpu *cpu, const struct constants *c, int32_t slot)
{
    gather_traces(cpu, solution_of(cpu), slot, false, cpu->left);
    for (int node = 0; node < cpu->face_nodes; node++)
        cpu->left[node] = diffused_of(*c, cpu->left[node]);
}

/* From the face's values in cpu->left. */
static void set_lifts(const struct cpu *cpu, int32_t slot)
{
    const struct face_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
        for (int j = 0; j < DIMENSION; j++)
            entry_of(cpu, cpu->lifts[j], slot)[node] = state_scale(normal->area * normal->unit.at[j], cpu->left[node]);
}

static void lift_boundary(struct cpu *cpu, const struct constants *c, struct viscous_boundary boundary, int32_t slot)
{
    gather_diffused(cpu, c, slot);
    const struct face_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
        cpu->left[node] =
            boundary_values(*c, boundary, cpu->left[node], entry_of(cpu, cpu->traces, slot)[node], unit_of(normal));
    set_lifts(cpu, slot);
}

/* The stresses' buffer is free until they are interpolated themselves. */
static void lift_mortar(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    struct state *interpolated = cpu->stresses[0].traces;
    gather_diffused(cpu, c, large_slot(cpu, mortar));
    interpolate_to_small(cpu, mortar, interpolated);
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, mortar, child);
        gather_diffused(cpu, c, slot);
        for (int node = 0; node < cpu->face_nodes; node++)
            cpu->left[node] = state_mean(cpu->left[node], entry_of(cpu, interpolated, slot)[node]);
        set_lifts(cpu, slot);
    }
    for (int j = 0; j < DIMENSION; j++)
        project_in_buffer(cpu, mortar, cpu->lifts[j]);
}

static inline struct state *gradients_along(const struct cpu *cpu, int axis) { return &cpu->gradients[axis * cpu->nodes]; }

POINTWISE void add_gradient_lines(int points, struct cpu *cpu, struct sweep sweep, int component)
{
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++) {
        struct state fluxes[MAX_POINTS];
        for (int j = 0, node = starts[line]; j < points; j++, node += stride)
            fluxes[j] = state_scale(sweep.metrics ? sweep.metrics[node].at[component] : sweep.area, cpu->diffused[node]);
        add_weak_line(points, MOMENTUM, cpu, fluxes, &gradients_along(cpu, component)[starts[line]], stride);
    }
}

POINTWISE void add_gradient_volume(int points, struct cpu *cpu, int32_t batch, const real *areas)
{
    UNROLL
    for (int axis = 0; axis < DIMENSION; axis++)
        if (cpu->cells)
            add_gradient_lines(points, cpu, sweep_of(cpu, batch, axis, axis, areas[axis]), axis);
    for (int direction = 0; !cpu->cells && direction < DIMENSION; direction++)
        for (int component = 0; component < DIMENSION; component++)
            add_gradient_lines(points, cpu, sweep_of(cpu, batch, direction, ANY_DIRECTION, R(1)), component);
}

/* A lane whose face does not conform reads its own element, and counts it with the weight 0. */
static void add_conforming_face(struct cpu *cpu, struct constants c, int32_t batch, int face, real area)
{
    const struct faces *faces = &cpu->mesh->faces;
    const scalar lift = (scalar)((face % 2 ? 0.5 : -0.5) / cpu->mesh->basis.weights[0]);
    struct lane_sources sources;
    real weight = R(0);
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t element = element_in(cpu, batch, lane);
        const struct link link = faces->links[element * FACES + face];
        const bool conforms = link.slot < faces->first_buffered;
        const struct trace other = conforms ? trace_across(faces->list[link.slot], link) : (struct trace){element};
        sources.start[lane] = trace_start(cpu, solution_of(cpu), other);
        sources.nodes[lane] = node_table(cpu, other.face, other.orientation);
        weight[lane] = conforms ? lift : 0;
    }
    const int32_t *nodes = node_table(cpu, face, 0);
    const int count = cpu->face_nodes;
    struct state *other = cpu->left;
    for (int node = 0; node < count; node++)
        other[node] = gather_node(&sources, node);
    for (int node = 0; node < count; node++) {
        const int own = nodes[node];
        const struct state sum = state_add(cpu->diffused[own], R(1), diffused_of(c, other[node]));
        if (cpu->cells)
            add_to_diffused(&gradients_along(cpu, face / 2)[own], weight * area, sum);
        for (int j = 0; !cpu->cells && j < DIMENSION; j++)
            add_to_diffused(&gradients_along(cpu, j)[own], weight * metrics_of(cpu, batch, face / 2)[own].at[j], sum);
    }
}

/* A lane whose face conforms reads another lane's, and counts it with the weight 0. */
static void add_lifted_face(struct cpu *cpu, int32_t batch, int face)
{
    const struct faces *faces = &cpu->mesh->faces;
    const scalar lift = (scalar)(1 / cpu->mesh->basis.weights[0]);
    struct link links[LANES];
    int32_t lifted = 0;
    real weight = R(0);
    for (int lane = 0; lane < LANES; lane++) {
        links[lane] = faces->links[element_in(cpu, batch, lane) * FACES + face];
        weight[lane] = links[lane].slot < faces->first_buffered ? 0 : links[lane].is_right ? -lift : lift;
        lifted = larger(lifted, links[lane].slot);
    }
    const int32_t *nodes = node_table(cpu, face, 0);
    for (int j = 0; j < DIMENSION && lifted >= faces->first_buffered; j++) {
        struct lane_sources sources;
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t slot = links[lane].slot < faces->first_buffered ? lifted : links[lane].slot;
            sources.start[lane] = lane_start(entry_of(cpu, cpu->lifts[j], slot), slot);
            sources.nodes[lane] = node_table(cpu, BUFFERED, links[lane].orientation);
        }
        for (int node = 0; node < cpu->face_nodes; node++)
            add_to_diffused(&gradients_along(cpu, j)[nodes[node]], weight, gather_node(&sources, node));
    }
}

/* Also clears the gradients for the next batch. */
static void store_stresses(struct cpu *cpu, struct constants c, int32_t batch, real cell_inverse_jacobian)
{
    struct state *first = element_batch(cpu, cpu->stresses[0].nodal, batch);
    struct state *second = element_batch(cpu, cpu->stresses[1].nodal, batch);
    struct state *gradients = cpu->gradients;
    const int nodes = cpu->nodes;
    for (int node = 0; node < nodes; node++) {
        const real factor = cpu->cells ? cell_inverse_jacobian : cpu->inverse_jacobian[(size_t)batch * nodes + node];
        struct gradient gradient;
        UNROLL
        for (int j = 0; j < DIMENSION; j++) {
            gradient.along[j] = state_scale(factor, gradients[j * nodes + node]);
            gradients[j * nodes + node] = zero_state();
        }
        const struct viscous_flux flux = viscous_flux_of(c, cpu->diffused[node], gradient);
        first[node] = flux.layers[0];
        second[node] = flux.layers[1];
    }
}

static void set_stresses(struct cpu *cpu, const struct constants *constants, int32_t batch)
{
    const struct constants c = *constants;
    const struct cell_factors factors = cell_factors_of(cpu, batch);
    const struct state *state = element_batch(cpu, cpu->state, batch);
    for (int node = 0; node < cpu->nodes; node++)
        cpu->diffused[node] = diffused_of(c, state[node]);
    if (cpu->points == 4)
        add_gradient_volume(4, cpu, batch, factors.area);
    else
        add_gradient_volume(cpu->points, cpu, batch, factors.area);
    for (int face = 0; face < FACES; face++) {
        add_conforming_face(cpu, c, batch, face, factors.area[face / 2]);
        add_lifted_face(cpu, batch, face);
    }
    store_stresses(cpu, c, batch, factors.inverse_jacobian);
}

static void on_boundaries(struct cpu *cpu, const struct constants *c, bool lifting)
{
    for (int section = 0; section < cpu->mesh->config->boundary_count; section++) {
        const struct boundary_config *config = &cpu->mesh->config->boundaries[section];
        const struct viscous_boundary boundary = {config->type, config->isothermal};
        const struct range slots = cpu->mesh->faces.boundaries[section];
        for (int32_t slot = slots.first; slot < slots.first + slots.count; slot += LANES)
            if (lifting)
                lift_boundary(cpu, c, boundary, slot);
            else
                add_viscous_boundary_fluxes(cpu, *c, boundary, slot);
    }
}

static void gradients_pass(struct backend *backend, const struct stage *stage)
{
    struct cpu *cpu = cpu_of(backend);
    const struct constants c = constants_of(&stage->parameters);
    take_halo(cpu, solution_of(cpu), backend->traces);
    on_boundaries(cpu, &c, true);
    for (int32_t mortar = 0; mortar < cpu->mesh->faces.large.count; mortar += LANES)
        lift_mortar(cpu, &c, mortar);
    for (int32_t batch = 0; batch < cpu->batches; batch++)
        set_stresses(cpu, &c, batch);
    for (int i = 0; i < STRESS_LAYERS; i++)
        pack_halo(cpu, cpu->stresses[i], backend->stresses[i]);
    on_boundaries(cpu, &c, false);
}
#else
static void gradients_pass(struct backend *backend, const struct stage *stage) {}
#endif
