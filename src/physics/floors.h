/* Where an element's mean is itself below a floor, pulling toward it is not enough, and mass or energy must be added.
 */
#pragma once

#include "physics/positivity.h"

struct additions {
    real mass, energy; /* per volume */
    mask acted;
    mask overdrawn; /* the mean pressure, or a gas's mean density, was negative. A shorter step mostly avoids that. */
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

/* A cheap first test. If a node has under a hundredth of the mean density, some node differs tenfold from any one
 * `density`. */
POINTWISE mask may_need_limiting(struct constants c, struct floors floors, struct state u, real density)
{
    mask suspect = is_below(c, floors, u);
#if HAS_VISCOSITY
    if (floors.least_share > 0)
        suspect |= (R(10) * u.at[DENSITY] < density) | (R(10) * density < u.at[DENSITY]);
#endif
    return suspect;
}

/* Limits an element after a stage. A mean density that is not positive is left for the step to be redone. */
POINTWISE struct additions limit_element(struct constants c, struct floors floors, mask active, struct state mean_state,
                                         struct node_set set)
{
    struct additions added = {R(0), R(0), active, in_all_lanes(false)};
#if IS_GAS
    const struct point q = point_of(c, mean_state);
    if (HAS_VISCOSITY && floors.least_share > 0) {
        mask needed = any_below(c, floors, set);
        for (int node = 0; node < set.nodes; node++)
            needed |= node_state(set, 0, node).at[DENSITY] < floors.least_share * q.density;
        added.acted = active &= needed;
    }
    if (floors.overdraws)
        added.overdrawn = active & is_positive_and_finite(q.density) & is_positive_and_finite(-q.pressure);
    const mask low = is_physical(q) & ((q.density < splat(floors.density)) | (q.pressure < splat(floors.pressure)));
    const mask raised = (active & low) | added.overdrawn;
    if (any_lane(raised)) {
        const real factor = real_max(floors.density / q.density, R(1));
        struct state w =
            with_vector(scale_densities(factor, primitives_of(q)), GASES, scale(R(1) / factor, q.velocity));
        w.at[PRESSURE] = real_max(real_abs(q.pressure), splat(floors.pressure));
        const struct point lifted = point_of_primitives(c, w);
        added.mass = choose(raised, lifted.density - q.density, R(0));
        added.energy = choose(raised, lifted.energy - q.energy, R(0));
        mean_state = state_choose(raised, conserved_of(lifted), mean_state);
        for (int node = 0; node < set.nodes; node++)
            set_node_state(set, 0, node, state_choose(raised, mean_state, node_state(set, 0, node)));
    }
    for (int k = 0; GASES > 1 && k < GASES; k++) {
        added.mass -= choose(active, real_min(mean_state.at[DENSITY + k], R(0)), R(0));
        added.overdrawn |= active & (mean_state.at[DENSITY + k] < -floors.round_off * q.density);
    }
#endif
    if (any_lane(active))
        limit(c, floors, active, mean_state, set);
    return added;
}
