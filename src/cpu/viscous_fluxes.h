/* The second half of the viscous terms: the divergence of the stresses. On faces they join the inviscid flux. */
#pragma once

#include "cpu/volume.h"

#if HAS_VISCOSITY
struct stress_sources {
    struct lane_sources layers[STRESS_LAYERS];
};

static void find_stresses(const struct cpu *cpu, int32_t slot, bool right, struct stress_sources *sources)
{
    for (int i = 0; i < STRESS_LAYERS; i++)
        find_traces(cpu, cpu->stresses[i], slot, right, &sources->layers[i]);
}

POINTWISE struct viscous_flux gather_stresses(const struct stress_sources *sources, int node)
{
    return (struct viscous_flux){{gather_node(&sources->layers[0], node), gather_node(&sources->layers[1], node)}};
}

static void add_viscous_face_fluxes(const struct cpu *cpu, int32_t slot)
{
    struct state *fluxes = fluxes_of(cpu, slot, false);
    for (int right = 0; right < 2; right++) {
        struct stress_sources sources;
        find_stresses(cpu, slot, right, &sources);
        const struct face_normal *normal = normals_of(cpu, slot);
        for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
            fluxes[node] = state_add(fluxes[node], R(-0.5) * normal->area,
                                     viscous_flux_along(gather_stresses(&sources, node), unit_of(normal)));
    }
}

static void add_viscous_boundary_fluxes(struct cpu *cpu, struct constants c, struct viscous_boundary boundary,
                                        int32_t slot)
{
    struct stress_sources sources;
    find_stresses(cpu, slot, false, &sources);
    gather_traces(cpu, solution_of(cpu), slot, false, cpu->left);
    struct state *fluxes = fluxes_of(cpu, slot, false);
    const struct face_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const struct state inner = viscous_flux_along(gather_stresses(&sources, node), unit_of(normal));
        fluxes[node] = state_add(fluxes[node], -normal->area,
                                 boundary_viscous_flux(c, boundary, inner, diffused_of(c, cpu->left[node]),
                                                       entry_of(cpu, cpu->traces, slot)[node], unit_of(normal)));
    }
}

POINTWISE void subtract_divergence(int points, struct cpu *cpu, int32_t batch, struct sweep sweep)
{
    const struct state *first = element_batch(cpu, cpu->stresses[0].nodal, batch);
    const struct state *second = element_batch(cpu, cpu->stresses[1].nodal, batch);
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = 0; line < integer_power(points, DIMENSION - 1); line++) {
        struct state fluxes[MAX_POINTS];
        for (int j = 0, node = starts[line]; j < points; j++, node += stride)
            fluxes[j] = state_scale(weight_for(sweep, -1), viscous_flux_along((struct viscous_flux){{first[node], second[node]}},
                                                                            normal_at(sweep, node)));
        add_weak_line(points, MOMENTUM, cpu, fluxes, &sweep.residual[starts[line]], stride);
    }
}

POINTWISE void subtract_divergences(int points, struct cpu *cpu, int32_t batch, const real *areas)
{
    UNROLL
    for (int axis = 0; axis < DIMENSION; axis++)
        if (cpu->cells)
            subtract_divergence(points, cpu, batch, sweep_of(cpu, batch, axis, axis, areas[axis]));
    for (int direction = 0; !cpu->cells && direction < DIMENSION; direction++)
        subtract_divergence(points, cpu, batch, sweep_of(cpu, batch, direction, ANY_DIRECTION, R(1)));
}

/* Adds to cpu->residual. */
static void add_viscous_volume(struct cpu *cpu, int32_t batch, const real *areas)
{
    if (cpu->points == 4)
        subtract_divergences(4, cpu, batch, areas);
    else
        subtract_divergences(cpu->points, cpu, batch, areas);
}
#else
static void add_viscous_face_fluxes(const struct cpu *cpu, int32_t slot) {}
static void add_viscous_volume(struct cpu *cpu, int32_t batch, const real *areas) {}
#endif
