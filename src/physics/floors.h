/* Where an element's mean is itself below a floor, pulling toward it is not enough, and mass or energy must be added.
 */
#pragma once

#include "physics/positivity.h"

struct additions {
    real mass, energy; /* per volume */
};

/* Without `inverse_jacobians`, the last argument holds at every node. */
POINTWISE real volume_of_element(int nodes, const scalar *weights, const real *inverse_jacobians, real throughout)
{
    if (!inverse_jacobians)
        return R(1 << DIMENSION) / throughout;
    real volume = R(0);
    for (int node = 0; node < nodes; node++)
        volume += weights[node] / inverse_jacobians[node];
    return volume;
}

/* Limits an element after a stage. A mean that is not even positive shows a step that was too long, and is left for the
 * step to be redone. */
POINTWISE struct additions limit_element(struct constants c, struct floors floors, mask active, struct state mean_state,
                                         struct node_set set)
{
    struct additions added = {R(0), R(0)};
#if IS_GAS
    const struct point q = point_of(c, mean_state);
    const mask raised =
        active & is_physical(q) & ((q.density < splat(floors.density)) | (q.pressure < splat(floors.pressure)));
    if (any_lane(raised)) {
        const real factor = real_max(floors.density / q.density, R(1));
        struct state w =
            with_vector(scale_densities(factor, primitives_of(q)), GASES, scale(R(1) / factor, q.velocity));
        w.at[PRESSURE] = real_max(q.pressure, splat(floors.pressure));
        const struct point lifted = point_of_primitives(c, w);
        added.mass = choose(raised, lifted.density - q.density, R(0));
        added.energy = choose(raised, lifted.energy - q.energy, R(0));
        mean_state = state_choose(raised, conserved_of(lifted), mean_state);
        for (int node = 0; node < set.nodes; node++)
            set_node_state(set, 0, node, state_choose(raised, mean_state, node_state(set, 0, node)));
    }
    for (int k = 0; GASES > 1 && k < GASES; k++)
        added.mass -= choose(active, real_min(mean_state.at[DENSITY + k], R(0)), R(0));
#endif
    limit(c, floors, active, mean_state, set);
    return added;
}
