/* The second half of the viscous terms: the divergence of the stresses. On faces they join the inviscid flux.
 *     J du/dt += sum over directions of weak (Ja . F_v) + sum over faces of {F_v . n area} / w
 *
 * The divergence is taken while the stresses are in the cache. A batch keeps only that volume term, and the normal
 * viscous fluxes on its faces, which are Ja . F_v with the outward sign. */
#pragma once

#include "cpu/elements/metrics.h"
#include "cpu/elements/weak_matrix.h"

#if HAS_VISCOSITY
POINTWISE void subtract_on_lines(int points, bool adding, struct cpu *cpu, int32_t batch, int direction,
                                 struct range lines)
{
    const struct range diffused = {FIRST_DIFFUSED, DIFFUSED_END - FIRST_DIFFUSED};
    const int stride = integer_power(points, direction);
    const int32_t *starts = node_table(cpu, 2 * direction, 0);
    struct state *term = viscous_term_of(cpu, batch);
    struct state *lower = normal_fluxes_of(cpu, batch, 2 * direction);
    struct state *upper = normal_fluxes_of(cpu, batch, 2 * direction + 1);
    for (int line = lines.first; line < lines.first + lines.count; line++) {
        const struct state *fluxes = &cpu->work.viscous_fluxes[direction][starts[line] - starts[lines.first]];
        prefetch_some(&cpu->work.prefetch);
        set_diffused(&lower[line], state_scale(R(-1), fluxes[0]));
        set_diffused(&upper[line], fluxes[(points - 1) * stride]);
        apply_weak_matrix(points, cpu, diffused, fluxes, stride,
                          (struct weak_line){&term[starts[line]], stride, R(-1), adding});
    }
}

/* From cpu->work.viscous_fluxes, which begin at the lines' first node. The first direction sets the volume term. */
static void subtract_divergence(struct cpu *cpu, int32_t batch, int direction, struct range lines)
{
    if (direction == 0)
        WITH_CONSTANT_POINTS(subtract_on_lines(points, false, cpu, batch, 0, lines))
    else
        WITH_CONSTANT_POINTS(subtract_on_lines(points, true, cpu, batch, direction, lines))
}

POINTWISE void find_normal_fluxes(const struct cpu *cpu, int32_t slot, bool right, struct lane_sources *sources)
{
    const struct route *route = &trace_routes(cpu, slot)[right];
    start_route(cpu, route, sources);
    for (int i = 0; i < route->count; i++) {
        const struct lane_group group = route->groups[i];
        sources->groups[i].start = is_buffered(group) ? states_of(cpu->view.stress_traces, group.batch)
                                                      : normal_fluxes_of(cpu, group.batch, face_of(group));
        sources->groups[i].nodes = node_table(cpu, BUFFERED, group.table % ORIENTATIONS);
        sources->groups[i].lanes = choice_of(group.lanes);
    }
}

static void add_viscous_face_fluxes(struct cpu *cpu, int32_t slot)
{
    struct lane_sources sources[2];
    for (int right = 0; right < 2; right++)
        find_normal_fluxes(cpu, slot, right, &sources[right]);
    struct state *to_left = fluxes_of(cpu, slot, false);
    struct state *to_right = fluxes_of(cpu, slot, true);
    const int count = cpu->face_nodes;
    for (int node = 0; node < count; node++) {
        const struct state jump = state_jump(gather_node(&sources[0], node), gather_node(&sources[1], node));
        if (node % 2)
            prefetch_some(&cpu->work.prefetch);
        add_to_diffused(&to_left[node], R(0.5), jump);
        if (to_right != to_left && FLUX_SIDES > 1)
            add_to_diffused(&to_right[node], R(0.5), jump);
    }
}
#else
static void add_viscous_face_fluxes(struct cpu *cpu, int32_t slot) {}
#endif
