/* Gravity in the elements and at mortars. See physics/gravity.h. */
#pragma once

#include "cpu/mortar_operators.h"
#include "cpu/volume.h"

#if HAS_GRAVITY
POINTWISE void add_gravity_along(int axis, bool near, struct cpu *cpu, int32_t batch, int direction, real area)
{
    const struct sweep sweep = sweep_of(cpu, batch, direction, axis, area);
    const real *potential = &cpu->potential[(size_t)batch * cpu->nodes];
    struct vector *weights = cpu->weights;
    const struct node_pair *end = cpu->pairs[direction] + cpu->pair_count;
    for (const struct node_pair *pair = cpu->pairs[direction]; pair < end; pair++) {
        const int a = pair->a;
        const int b = pair->b;
        const real share = gravity_between(sweep.at[a], sweep.at[b], potential[b] - potential[a], near);
        const struct normal n = normal_between(sweep, a, b);
        weights[a] = add_along(weights[a], weight_for(sweep, pair->to_a) * share, n);
        weights[b] = add_along(weights[b], -weight_for(sweep, pair->to_b) * share, n);
    }
}

/* Along most axes of a box the potential is constant, and every term is zero. */
static bool potential_varies(const struct cpu *cpu, int32_t batch, int direction)
{
    return cpu->potential_varies[batch] >> direction & 1;
}

POINTWISE void add_gravity_sweeps(bool near, struct cpu *cpu, int32_t batch, const real *areas)
{
    UNROLL
    for (int axis = 0; axis < DIMENSION; axis++)
        if (cpu->cells && potential_varies(cpu, batch, axis))
            add_gravity_along(axis, near, cpu, batch, axis, areas[axis]);
    for (int direction = 0; !cpu->cells && direction < DIMENSION; direction++)
        add_gravity_along(ANY_DIRECTION, near, cpu, batch, direction, R(1));
}

/* Adds to cpu->residual, after the volume term has set cpu->node_points. */
static void add_gravity(struct cpu *cpu, int32_t batch, const real *areas)
{
    if (cpu->smooth)
        add_gravity_sweeps(true, cpu, batch, areas);
    else
        add_gravity_sweeps(false, cpu, batch, areas);
    for (int node = 0; node < cpu->nodes; node++) {
        cpu->residual[node] = with_gravity(cpu->residual[node], cpu->node_points[node], cpu->weights[node]);
        cpu->weights[node] = zero_vector();
    }
}

/* Multiplies a face's states by their stratification, and sets its entry of cpu->balance to the atmosphere's flux. */
static void restore_atmosphere(const struct cpu *cpu, struct atmosphere atmosphere, const real *heights, int32_t slot)
{
    struct state *states = entry_of(cpu, cpu->traces, slot);
    struct state *fluxes = entry_of(cpu, cpu->balance, slot);
    const struct face_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const real stratified = stratification(atmosphere, heights[node]);
        states[node] = state_scale(stratified, states[node]);
        fluxes[node] = atmosphere_flux(atmosphere, stratified, unit_of(normal), normal->area);
    }
}

/* From cpu->left. The large face's entry of cpu->balance becomes what its projected flux has in excess. */
static void interpolate_in_balance(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const int nodes = cpu->face_nodes;
    const real *heights = &cpu->heights[(size_t)(mortar / LANES) * (1 + CHILDREN) * nodes];
    const struct atmosphere atmosphere =
        remove_atmosphere(*c, (struct node_set){(real *)cpu->left, 1, nodes, 0, VARIABLES, 1}, heights);
    interpolate_to_small(cpu, mortar, cpu->traces);
    for (int child = 0; child < CHILDREN; child++)
        restore_atmosphere(cpu, atmosphere, &heights[(1 + child) * nodes], small_slot(cpu, mortar, child));
    project_in_buffer(cpu, mortar, cpu->balance);

    struct state *excess = entry_of(cpu, cpu->balance, large_slot(cpu, mortar));
    const struct face_normal *normal = normals_of(cpu, large_slot(cpu, mortar));
    for (int node = 0; node < nodes; node++, normal += normal_step(cpu))
        excess[node] = state_add(
            excess[node], R(1),
            atmosphere_flux(atmosphere, stratification(atmosphere, heights[node]), unit_of(normal), normal->area));
}
#else
static void add_gravity(struct cpu *cpu, int32_t batch, const real *areas) {}
static void interpolate_in_balance(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
#endif
