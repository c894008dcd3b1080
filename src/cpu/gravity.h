/* Gravity in the elements and at mortars. See physics/gravity.h.
 *     dm/dt -= rho grad phi,   dE/dt -= m . grad phi */
#pragma once

#include "cpu/mortar_operators.h"
#include "cpu/volume.h"

#if HAS_GRAVITY
/* Along most axes of a box the potential is constant, and every term is zero. */
POINTWISE void add_weights(bool near, struct cpu *cpu, int32_t batch, struct sweep sweep, real *unpaid)
{
    const int direction = sweep.direction;
    if (!(cpu->gravity.varies[batch] >> direction & 1))
        return;
    const real *potential = &cpu->gravity.potential[(size_t)batch * cpu->nodes];
    struct vector *weights = cpu->work.weights;
    const struct node_pair *end = cpu->operators.pairs[direction] + cpu->operators.pair_count;
    for (const struct node_pair *pair = cpu->operators.pairs[direction]; pair < end; pair++) {
        const int a = pair->a;
        const int b = pair->b;
        const struct pulls pulls = gravity_between(sweep.at[a], sweep.at[b], potential[b] - potential[a], near);
        const struct normal n = normal_between(sweep, a, b);
        const real to_a = weight_for(sweep, pair->to_a);
        weights[a] = add_along(weights[a], to_a * pulls.first, n);
        weights[b] = add_along(weights[b], -weight_for(sweep, pair->to_b) * pulls.second, n);
        if (CONSERVES_ENERGY) /* by summation by parts, both nodes have this weight */
            *unpaid += cpu->operators.node_weights[a] * to_a * unpaid_work(pulls, sweep.at[a], sweep.at[b], n);
    }
}

/* Adds to cpu->work.residual, after the volume term has set cpu->work.points. */
static void add_gravity(struct cpu *cpu, int32_t batch, const real *areas)
{
    const struct point *points = cpu->work.points;
    real unpaid = R(0);
    if (cpu->work.smooth)
        EACH_SWEEP(add_weights(true, cpu, batch, sweep, &unpaid));
    else
        EACH_SWEEP(add_weights(false, cpu, batch, sweep, &unpaid));
    real pressure = R(0);
    for (int node = 0; node < cpu->nodes; node++)
        pressure += cpu->operators.node_weights[node] * points[node].pressure;
    unpaid /= pressure;
    for (int node = 0; node < cpu->nodes; node++) {
        cpu->work.residual[node] = with_gravity(cpu->work.residual[node], points[node], cpu->work.weights[node]);
        cpu->work.residual[node] = with_added_energy(cpu->work.residual[node], unpaid * points[node].pressure);
        cpu->work.weights[node] = zero_vector();
    }
}

/* Multiplies a face's states by their stratification, and sets its entry of cpu->gravity.balance to the atmosphere's
 * flux. */
static void restore_atmosphere(const struct cpu *cpu, const struct constants *c, struct atmosphere atmosphere,
                               const real *heights, int32_t slot)
{
    struct state *states = entry_of(cpu, cpu->traces, slot);
    struct state *fluxes = entry_of(cpu, cpu->gravity.balance, slot);
    const struct face_normal *normal = normals_of(cpu, slot);
    for (int node = 0; node < cpu->face_nodes; node++, normal += normal_step(cpu)) {
        const struct stratification at = stratification_at(atmosphere, heights[node]);
        states[node] = stratified(*c, at, states[node]);
        fluxes[node] = atmosphere_flux(atmosphere, at, unit_of(normal), normal->area);
    }
}

/* From cpu->work.left. The large face's entry of cpu->gravity.balance becomes what its projected flux has in excess. */
static void interpolate_in_balance(struct cpu *cpu, const struct constants *c, int32_t mortar)
{
    const int nodes = cpu->face_nodes;
    const real *heights = heights_of(cpu, mortar);
    const struct atmosphere atmosphere =
        remove_atmosphere(*c, (struct node_set){(real *)cpu->work.left, 1, nodes, 0, VARIABLES, 1}, heights);
    interpolate_to_small(cpu, mortar, cpu->traces);
    for (int child = 0; child < CHILDREN; child++)
        restore_atmosphere(cpu, c, atmosphere, &heights[(1 + child) * nodes], small_slot(cpu, mortar, child));
    project_in_buffer(cpu, mortar, cpu->gravity.balance);

    struct state *excess = entry_of(cpu, cpu->gravity.balance, large_slot(cpu, mortar));
    const struct face_normal *normal = normals_of(cpu, large_slot(cpu, mortar));
    for (int node = 0; node < nodes; node++, normal += normal_step(cpu))
        excess[node] = state_add(
            excess[node], R(1),
            atmosphere_flux(atmosphere, stratification_at(atmosphere, heights[node]), unit_of(normal), normal->area));
}
#else
static void add_gravity(struct cpu *cpu, int32_t batch, const real *areas) {}
static void interpolate_in_balance(struct cpu *cpu, const struct constants *c, int32_t mortar) {}
#endif
