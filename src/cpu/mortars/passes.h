/* The two passes over the mortars. Each lane is a different mortar. */
#pragma once

#include "cpu/faces/interfaces.h"
#include "cpu/mortars/entropy_stable.h"
#include "cpu/mortars/stresses.h"

#if HAS_GRAVITY
/* Multiplies a face's states by their stratification, and sets its entry of the atmosphere_fluxes to the atmosphere's
 * flux. */
static void restore_atmosphere(const struct cpu *cpu, const struct constants *c, struct atmosphere atmosphere,
                               const real *heights, int32_t slot)
{
    struct state *states = entry_of(cpu, cpu->view.traces, slot);
    struct state *fluxes = entry_of(cpu, cpu->view.atmosphere_fluxes, slot);
    const struct packed_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const struct stratification at = stratification_at(atmosphere, heights[node]);
        states[node] = stratified(*c, at, states[node]);
        fluxes[node] = atmosphere_flux(atmosphere, at, unit_of(normal), normal->area);
    }
}

/* From cpu->work.left. The large face's entry of atmosphere_fluxes becomes what its projected flux has in excess. */
static void interpolate_in_balance(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const int nodes = cpu->face_nodes;
    const real *heights = heights_of(cpu, mortar);
    const struct atmosphere atmosphere =
        remove_atmosphere(*c, (struct node_set){(real *)cpu->work.left, 1, nodes, 0, VARIABLES, 1}, heights);
    interpolate_to_small(cpu, mortar, cpu->view.traces);
    for (int child = 0; child < CHILDREN; child++)
        restore_atmosphere(cpu, c, atmosphere, &heights[(1 + child) * nodes], small_slot(cpu, mortar, child));
    project_in_buffer(cpu, mortar, cpu->view.atmosphere_fluxes);

    struct state *excess = entry_of(cpu, cpu->view.atmosphere_fluxes, large_slot(cpu, mortar));
    const struct packed_normal *normal = normals_of(cpu, large_slot(cpu, mortar));
    for (int node = 0; node < nodes; node++, normal += normal_step(cpu))
        excess[node] = state_add(
            excess[node], R(1),
            atmosphere_flux(atmosphere, stratification_at(atmosphere, heights[node]), unit_of(normal), normal->area));
}
#endif

/* Beside a strong shock, interpolation can give a density or a pressure that is not positive. */
static void limit_outer_states(const struct cpu *cpu, struct constants c, int32_t mortar)
{
    const struct faces *faces = &cpu->mesh->faces;
    real *first = (real *)entry_of(cpu, cpu->view.traces, faces->small[0].first + mortar);
    const struct node_set set = {
        first,           CHILDREN,
        cpu->face_nodes, (real *)entry_of(cpu, cpu->view.traces, faces->small[1].first + mortar) - first,
        VARIABLES,       1};
    const mask below = any_below(c, zero_floors(cpu->shocks.floors), set);
    if (any_lane(below))
        limit(c, cpu->shocks.floors, below, means_at_mortars(&cpu->view, below, mortar / LANES), set);
}

static void interpolate_for_projection(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
#if HAS_GRAVITY
    if (cpu->view.fixed_potential.width)
        interpolate_in_balance(cpu, c, mortar);
#endif
    if (!cpu->view.fixed_potential.width)
        interpolate_to_small(cpu, mortar, cpu->view.traces);
    if (cpu->config->limits_mortars)
        limit_outer_states(cpu, *c, mortar);
}

static void prolong2mortars_pass(struct cpu *cpu, const struct constants *c, enum group group,
                                 const struct stage *stage)
{
    for (int32_t mortar = 0; mortar < cpu->mesh->faces.large.count; mortar += LANES) {
        if (!needs_fluxes(cpu, large_slot(cpu, mortar)))
            continue;
        gather_traces(cpu, large_slot(cpu, mortar), false, cpu->work.left);
        if (cpu->config->mortars == MORTARS_ENTROPY_STABLE)
            interpolate_for_dissipation(cpu, c, mortar);
        else
            interpolate_for_projection(cpu, c, mortar);
        if (cpu->view.stresses.width)
            interpolate_stresses(cpu, mortar);
    }
}

static void set_projected_fluxes(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    real *small[CHILDREN];
    for (int child = 0; child < CHILDREN; child++) {
        compute_inner_faces(cpu, c, small_slot(cpu, mortar, child));
        small[child] = (real *)fluxes_of(cpu, small_slot(cpu, mortar, child), true);
    }
    struct state *large = fluxes_of(cpu, large_slot(cpu, mortar), true);
    project_to_large(cpu, small, large);
    if (cpu->view.fixed_potential.width)
        for (int node = 0; node < cpu->face_nodes; node++)
            large[node] =
                state_jump(entry_of(cpu, cpu->view.atmosphere_fluxes, large_slot(cpu, mortar))[node], large[node]);
}

static void mortar_flux_pass(struct cpu *cpu, const struct constants *c, enum group group, const struct stage *stage)
{
    for (int32_t mortar = 0; mortar < cpu->mesh->faces.large.count; mortar += LANES) {
        if (!needs_fluxes(cpu, large_slot(cpu, mortar)))
            continue;
        if (cpu->config->mortars == MORTARS_ENTROPY_STABLE)
            set_entropy_stable_fluxes(cpu, c, mortar);
        else
            set_projected_fluxes(cpu, c, mortar);
        if (cpu->tracers.moving)
            upwind_at_mortars(cpu, mortar);
    }
}
