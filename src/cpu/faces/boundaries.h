/* Fluxes on boundaries. Each lane is a different face, whose given state is in its entry of the trace buffer.
 *     F* = area flux(inner, outer, n), or a wall's own flux */
#pragma once

#include "cpu/faces/interfaces.h"

/* Fills cpu->work.residual with the elements behind the traces in cpu->work.left, as [depth][face node]. */
static void gather_layers(struct cpu *cpu, int32_t slot)
{
    struct lane_sources sources;
    find_traces(cpu, slot, false, &sources);
    struct state *layer = memcpy(cpu->work.residual, cpu->work.left, cpu->face_nodes * sizeof *layer);
    for (int depth = 1; depth < cpu->points; depth++) {
        layer += cpu->face_nodes;
        for (int i = 0; i < sources.count; i++)
            sources.groups[i].start +=
                (ptrdiff_t)VARIABLES * inward_stride(cpu->points, face_of(sources.route->groups[i]));
        for (int node = 0; node < cpu->face_nodes; node++)
            layer[node] = gather_node(&sources, node);
    }
}

static void compute_boundary(struct cpu *cpu, const struct constants *constants, int32_t slot)
{
    const struct constants c = *constants;
    const struct boundary_rule rule = boundary_rule_at(&cpu->view, slot / LANES);
    const struct state *inner = cpu->work.left;
    gather_traces(cpu, slot, false, cpu->work.left);
    if (!has_boundary_flux(rule)) {
        if (rule.reads_interior)
            gather_layers(cpu, slot);
        for (int node = 0; node < cpu->face_nodes; node++)
            cpu->work.right[node] =
                outer_state_at(&cpu->view, c, rule, cpu->work.residual, slot / LANES, node, inner[node]);
        set_fluxes(cpu, constants, rule.flux, slot);
        struct state *fluxes = fluxes_of(cpu, slot, false);
        for (int node = 0; node < cpu->face_nodes; node++)
            fluxes[node] = impermeable_if_mirror(rule, fluxes[node]);
        return;
    }
    const struct packed_normal *normal = normals_of(cpu, slot);
    const struct state *given = entry_of(cpu, cpu->view.traces, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu))
        fluxes_of(cpu, slot, false)[node] =
            state_scale(normal->area, boundary_flux(c, rule, inner[node], given[node], unit_of(normal)));
}

static void boundaries_pass(struct cpu *cpu, const struct constants *c, enum group group, const struct stage *stage)
{
    for (int32_t slot = cpu->view.first_boundary; slot < cpu->view.first_small; slot += LANES) {
        if (!needs_fluxes(cpu, slot))
            continue;
        compute_boundary(cpu, c, slot);
        if (cpu->tracers.moving)
            upwind_tracers(cpu, slot);
    }
}
