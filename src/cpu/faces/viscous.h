/* The first half of the viscous terms: what the gradients need on faces, and when each element takes them.
 *
 * An element reads its conforming neighbours itself. For a mortar, face_terms_of(j) holds the face's values times
 * component j of its normal. A boundary has its element's normal, so face_terms_of(0) holds the values alone.
 *
 * The pass itself does only the elements at mortars and at the halo. The others follow when an interface first
 * needs them, which is before any neighbour is updated. */
#pragma once

#include "cpu/elements/stresses.h"
#include "cpu/elements/viscous_divergence.h"
#include "cpu/faces/boundaries.h"
#include "cpu/layout/prefetch_list.h"
#include "cpu/layout/viscous_places.h"
#include "cpu/mortars/operators.h"

#if HAS_VISCOSITY
static void gather_diffused(struct cpu *cpu, const struct constants *c, int32_t slot)
{
    gather_traces(cpu, slot, false, cpu->work.left);
    for (int node = 0; node < cpu->face_nodes; node++)
        cpu->work.left[node] = diffused_of(*c, cpu->work.left[node]);
}

/* From the face's values in cpu->work.left. */
static void set_face_terms(const struct cpu *cpu, int32_t slot)
{
    const struct packed_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
        for (int j = 0; j < DIMENSION; j++)
            entry_of(cpu, face_terms_of(&cpu->view, j), slot)[node] =
                state_scale(normal->area * normal->unit.at[j], cpu->work.left[node]);
}

static void add_viscous_boundary_fluxes(struct cpu *cpu, const struct constants *constants, int32_t slot)
{
    const struct constants c = *constants;
    struct lane_sources sources;
    find_normal_fluxes(cpu, slot, false, &sources);
    gather_traces(cpu, slot, false, cpu->work.left);
    struct state *fluxes = fluxes_of(cpu, slot, false);
    const struct packed_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const struct state inner = state_scale(reciprocal(normal->area), gather_diffused_node(&sources, node));
        fluxes[node] = state_add(
            fluxes[node], -normal->area,
            viscous_flux_at_boundary(&cpu->view, c, slot / LANES, node, inner, diffused_of(c, cpu->work.left[node]),
                                     entry_of(cpu, cpu->view.traces, slot)[node], unit_of(normal), normal->area));
    }
}

static void set_boundary_values(struct cpu *cpu, const struct constants *c, int32_t slot)
{
    const struct boundary_rule boundary = boundary_rule_at(&cpu->view, slot / LANES);
    gather_diffused(cpu, c, slot);
    struct state *values = entry_of(cpu, face_terms_of(&cpu->view, 0), slot);
    const struct packed_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const struct boundary_diffusion at = diffusion_at_boundary(&cpu->view, slot / LANES, node, normal->area);
        values[node] = boundary_values(*c, boundary, cpu->work.left[node], entry_of(cpu, cpu->view.traces, slot)[node],
                                       unit_of(normal), at);
    }
}

/* The stresses' buffer is free until they are interpolated themselves. */
static void mortar_face_terms(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const struct array interpolated = cpu->view.stress_traces;
    gather_diffused(cpu, c, large_slot(cpu, mortar));
    interpolate_to_small(cpu, mortar, interpolated);
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, mortar, child);
        gather_diffused(cpu, c, slot);
        for (int node = 0; node < cpu->face_nodes; node++)
            cpu->work.left[node] = state_mean(cpu->work.left[node], entry_of(cpu, interpolated, slot)[node]);
        set_face_terms(cpu, slot);
    }
    for (int j = 0; j < DIMENSION; j++)
        project_in_buffer(cpu, mortar, face_terms_of(&cpu->view, j));
}

static void set_requested_stresses(struct cpu *cpu, const struct constants *c, int32_t step)
{
    for (int32_t i = 0; i < cpu->viscous.pending_count; i++) {
        plan_gradients_prefetch(cpu, i, step);
        set_stresses(cpu, c, cpu->viscous.pending[i]);
    }
    cpu->viscous.pending_count = 0;
}

static void gradients_pass(struct cpu *cpu, const struct constants *c, enum group group, const struct stage *stage)
{
    if (group == GROUP_INNER) {
        for (int32_t slot = cpu->view.first_boundary; slot < cpu->view.first_small; slot += LANES)
            if (needs_face_terms(cpu, slot))
                set_boundary_values(cpu, c, slot);
        return;
    }
    for (int32_t mortar = 0; mortar < cpu->view.mortars; mortar += LANES)
        if (needs_face_terms(cpu, large_slot(cpu, mortar)))
            mortar_face_terms(cpu, c, mortar);
    request_for_halo_and_mortars(cpu);
    set_requested_stresses(cpu, c, 0);
}
#else
static void add_viscous_boundary_fluxes(struct cpu *cpu, const struct constants *c, int32_t slot) {}
static void set_requested_stresses(struct cpu *cpu, const struct constants *c, int32_t step) {}
static void gradients_pass(struct cpu *cpu, const struct constants *c, enum group group, const struct stage *stage) {}
#endif
