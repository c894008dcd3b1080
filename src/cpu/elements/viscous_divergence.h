/* The second half of the viscous terms: the divergence of the stresses. On faces they join the inviscid flux.
 *     J du/dt += sum over directions of weak (Ja . F_v) + sum over faces of {F_v . n area} / w
 *
 * The divergence is taken while the stresses are in the cache. A batch keeps only that volume term, and the normal
 * viscous fluxes on its faces, which are Ja . F_v with the outward sign. */
#pragma once

#include "cpu/elements/metrics.h"
#include "cpu/elements/weak_matrix.h"

#if HAS_VISCOSITY
POINTWISE void subtract_on_lines(int points, bool adding, real area, struct cpu *cpu, int32_t batch, int direction,
                                 struct range lines)
{
    const ptrdiff_t stride = integer_power(points, direction);
    const int32_t *starts = node_table(cpu, 2 * direction, 0);
    struct diffused *term = viscous_term_of(cpu, batch);
    struct diffused *lower = normal_fluxes_of(cpu, batch, 2 * direction);
    struct diffused *upper = normal_fluxes_of(cpu, batch, 2 * direction + 1);
    for (int line = lines.first; line < lines.first + lines.count; line++) {
        const struct diffused *fluxes = &cpu->work.viscous_fluxes[direction][starts[line] - starts[lines.first]];
        prefetch_some(&cpu->work.prefetch);
        store_scaled(&lower[line], -area, fluxes);
        store_scaled(&upper[line], area, &fluxes[(points - 1) * stride]);
        apply_weak_matrix(points, cpu, DIFFUSED, (const real *)fluxes, stride * DIFFUSED,
                          (struct weak_line){(real *)&term[starts[line]], stride * DIFFUSED, -area, adding});
    }
}

static void subtract_on_any_lines(const real *area, struct cpu *cpu, int32_t batch, int direction, struct range lines)
{
    if (direction == 0)
        WITH_CONSTANT_POINTS(subtract_on_lines(points, false, *area, cpu, batch, 0, lines))
    else
        WITH_CONSTANT_POINTS(subtract_on_lines(points, true, *area, cpu, batch, direction, lines))
}

/* From cpu->work.viscous_fluxes, which begin at the lines' first node. The first direction sets the volume term. */
POINTWISE void subtract_divergence(int points, bool cartesian, struct cpu *cpu, int32_t batch, int direction,
                                   struct range lines)
{
    const real area = cartesian ? area_of(cpu, batch, direction) : R(1);
    if (points == SHORT_LINE)
        subtract_on_lines(SHORT_LINE, direction > 0, area, cpu, batch, direction, lines);
    else
        subtract_on_any_lines(&area, cpu, batch, direction, lines);
}

POINTWISE void find_normal_fluxes(const struct cpu *cpu, int32_t slot, bool right, struct lane_sources *sources)
{
    const struct route *route = &trace_routes(cpu, slot)[right];
    start_route(cpu, route, sources);
    for (int i = 0; i < route->count; i++) {
        const struct lane_group group = route->groups[i];
        sources->groups[i].start = is_buffered(group)
                                       ? &states_of(cpu->view.stress_traces, group.batch)->at[FIRST_DIFFUSED]
                                       : normal_fluxes_of(cpu, group.batch, face_of(group))->at;
        sources->groups[i].width = is_buffered(group) ? VARIABLES : DIFFUSED;
        sources->groups[i].nodes = node_table(cpu, BUFFERED, group.table % ORIENTATIONS);
        sources->groups[i].lanes = choice_of(group.lanes);
    }
}

POINTWISE struct state gather_diffused_node(const struct lane_sources *sources, int node)
{
    return gather_entries(FIRST_DIFFUSED, DIFFUSED, sources, node);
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
        const struct state jump =
            state_jump(gather_diffused_node(&sources[0], node), gather_diffused_node(&sources[1], node));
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
