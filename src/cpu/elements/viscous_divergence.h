/* The second half of the viscous terms: the divergence of the stresses. On faces they join the inviscid flux.
 *     J du/dt += sum over directions of weak (Ja . F_v) + sum over faces of {F_v} . n area / w */
#pragma once

#include "cpu/elements/volume.h"

#if HAS_VISCOSITY
/* The layers lie a fixed distance apart, so one set of addresses serves both. */
POINTWISE struct viscous_flux gather_stresses(const struct cpu *cpu, const struct lane_sources *sources, int node)
{
    const ptrdiff_t apart = cpu->viscous.stresses[1].nodal - cpu->viscous.stresses[0].nodal;
    return (struct viscous_flux){{gather_node(sources, node), gather_node_beyond(sources, node, apart)}};
}

POINTWISE void add_mean_flux(int axis, struct cpu *cpu, int32_t slot, const struct lane_sources sources[2])
{
    struct state *to_left = fluxes_of(cpu, slot, false);
    struct state *to_right = fluxes_of(cpu, slot, true);
    const struct packed_normal *normal = normals_of(cpu, slot);
    const int count = cpu->face_nodes;
    const int step = normal_step(cpu);
    for (int node = 0; node < count; node++, normal += step) {
        const real weight = R(-0.5) * normal->area * (axis == ANY_DIRECTION ? R(1) : normal->unit.at[axis]);
        const struct normal n = axis == ANY_DIRECTION ? unit_of(normal) : unit_normal(axis);
        struct viscous_flux both = gather_stresses(cpu, &sources[0], node);
        const struct viscous_flux right = gather_stresses(cpu, &sources[1], node);
        UNROLL
        for (int i = 0; i < STRESS_LAYERS; i++)
            both.layers[i] = state_add(both.layers[i], R(1), right.layers[i]);
        const struct state sum = viscous_flux_along(both, n);
        prefetch_some(&cpu->work.prefetch);
        add_to_diffused(&to_left[node], weight, sum);
        if (to_right != to_left && FLUX_SIDES > 1)
            add_to_diffused(&to_right[node], weight, sum);
    }
}

/* Where all lanes face along one axis, as most do in a box, over half of the stresses need not be read. Their products
 * with zero would change no bit. */
static void add_viscous_face_fluxes(struct cpu *cpu, int32_t slot)
{
    const real *unit = normals_of(cpu, slot)->unit.at;
    struct lane_sources sources[2];
    for (int right = 0; right < 2; right++)
        find_traces(cpu, cpu->viscous.stresses[0], slot, right, &sources[right]);
    if (cpu->view.cartesian && all_lanes(unit[0] != R(0)))
        add_mean_flux(0, cpu, slot, sources);
    else if (cpu->view.cartesian && all_lanes(unit[1] != R(0)))
        add_mean_flux(1, cpu, slot, sources);
    else if (DIMENSION == 3 && cpu->view.cartesian && all_lanes(unit[DIMENSION - 1] != R(0)))
        add_mean_flux(DIMENSION - 1, cpu, slot, sources);
    else
        add_mean_flux(ANY_DIRECTION, cpu, slot, sources);
}

POINTWISE void subtract_divergence(int points, struct cpu *cpu, int32_t batch, struct sweep sweep, struct range lines)
{
    const struct state *first = layer_batch(cpu, cpu->viscous.stresses[0], batch);
    const struct state *second = layer_batch(cpu, cpu->viscous.stresses[1], batch);
    const int stride = integer_power(points, sweep.direction);
    const int32_t *starts = node_table(cpu, 2 * sweep.direction, 0);
    for (int line = lines.first; line < lines.first + lines.count; line++) {
        struct state fluxes[MAX_POINTS];
        prefetch_some(&cpu->work.prefetch);
        for (int j = 0, node = starts[line]; j < points; j++, node += stride)
            set_diffused(&fluxes[j], viscous_flux_along((struct viscous_flux){{first[node], second[node]}},
                                                        normal_at(sweep, node)));
        add_weak_line(points, FIRST_DIFFUSED, DIFFUSED_END, cpu, weight_for(sweep, -1), fluxes,
                      &sweep.residual[starts[line]], stride);
    }
}

/* Adds to cpu->work.residual. */
static void add_viscous_volume(struct cpu *cpu, int32_t batch)
{
    if (cpu->points == SHORT_LINE)
        EACH_SWEEP_BY_PLANES(SHORT_LINE, subtract_divergence(SHORT_LINE, cpu, batch, sweep, lines));
    else
        EACH_SWEEP_BY_PLANES(cpu->points, subtract_divergence(cpu->points, cpu, batch, sweep, lines));
}
#else
static void add_viscous_face_fluxes(struct cpu *cpu, int32_t slot) {}
static void add_viscous_volume(struct cpu *cpu, int32_t batch) {}
#endif
