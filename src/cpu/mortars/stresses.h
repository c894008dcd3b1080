/* A small face has other normals than its large one, so a large face keeps its whole stress tensor. That waits in the
 * large slot's entries of the stresses' buffers, or in the halo's. */
#pragma once

#include "cpu/layout/copying.h"
#include "cpu/mortars/operators.h"

#if HAS_VISCOSITY
/* From cpu->work.stresses. */
static void keep_large_faces(const struct cpu *cpu, int32_t batch)
{
    for (int lane = 0; lane < LANES; lane++)
        for (int face = 0; face < FACES; face++) {
            const int32_t slot = link_in(cpu, batch, lane, face).slot;
            if (slot < cpu->mesh->faces.large.first)
                continue;
            const int32_t *nodes = node_table(cpu, face, 0);
            struct state *const layers[] = {entry_of(cpu, cpu->view.stress_traces, slot),
                                            entry_of(cpu, cpu->view.more_stress_traces, slot)};
            for (int node = 0; node < cpu->face_nodes; node++) {
                UNROLL
                for (int i = 0; i < VISCOUS_ENTRIES; i++)
                    ((scalar *)&layers[i / VARIABLES][node].at[i % VARIABLES])[slot % LANES] =
                        ENTRY(cpu->work.stresses[nodes[node]], i)[lane];
            }
        }
}

/* Leaves the large face's normal viscous fluxes in the small faces' entries of the stress_traces. */
static void interpolate_stresses(struct cpu *cpu, int32_t mortar)
{
    const struct array buffers[] = {cpu->view.stress_traces, cpu->view.more_stress_traces};
    for (int i = 0; i < STRESS_LAYERS; i++) {
        gather_route(cpu, (struct layer){.traces = buffers[i].data}, &cpu->routes.large_stresses[mortar / LANES],
                     cpu->work.left);
        interpolate_to_small(cpu, mortar, buffers[i]);
    }
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, mortar, child);
        struct state *first = entry_of(cpu, buffers[0], slot);
        const struct state *second = entry_of(cpu, buffers[1], slot);
        const struct packed_normal *normal = normals_of(cpu, slot);
        for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
            first[node] = state_scale(
                -normal->area, viscous_flux_along((struct viscous_flux){{first[node], second[node]}}, unit_of(normal)));
    }
}
#else
static void interpolate_stresses(struct cpu *cpu, int32_t mortar) {}
#endif
