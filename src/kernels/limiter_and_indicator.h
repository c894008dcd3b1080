/* What the positivity limiter and the shock indicator read of an element and its neighbours. */
#pragma once

#include "kernels/view.h"

/* From the modal energies alone. */
KERNEL_CODE real indicated_alpha(const struct view *view, struct blend_rule rule, int modes, int32_t item)
{
    struct array energies = view->modal_energies;
    energies.width = MODAL_ENERGIES; /* as constants they shorten the loop */
    energies.points = 1;
    real neighbours = R(0);
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t element = element_in(view, item, lane);
        scalar largest = 0;
        for (int32_t i = INTEGERS(view->first_adjacent)[element]; i < INTEGERS(view->first_adjacent)[element + 1];
             i++) {
            const scalar energy =
                neighbour_value(energies, view->halo_modal_energies, INTEGERS(view->adjacent)[i], modes);
            largest = energy > largest ? energy : largest;
        }
        LANE(neighbours, lane) = largest;
    }
    return alpha_of(rule, VALUE_AT(view->modal_energies, item, modes, 0), neighbours);
}

/* `states` are the item's, or a copy. The additions are those of the whole elements. */
KERNEL_CODE struct additions limit_item(const struct view *view, struct constants c, struct floors floors, mask active,
                                        int32_t item, struct node_set states)
{
    const struct element_nodes element = {states, node_weights_of(view), inverse_jacobians_of(view, item),
                                          item_of(view->potential, item), item_of(view->background, item)};
    struct additions added = limit_element(c, floors, active, element);
    const real volume = volume_of(view, item);
    added.mass *= volume;
    added.energy *= volume;
    return added;
}

/* For the limiter of mortars on other ranks. */
KERNEL_CODE void large_element_means(struct kernel_context *k, int32_t item, int index)
{
    const struct view *view = k->view;
    bool is_large = false;
    for (int32_t i = item * LANES * FACES; i < (element_in(view, item, LANES - 1) + 1) * FACES; i++)
        is_large |= ARRAY_OF(struct link, view->links)[i].slot >= view->first_large;
    if (!is_large)
        return;
    const struct state mean_state = mean_state_of(view, item);
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        VALUE_AT(view->means, item, v, 0) = mean_state.at[v];
}

/* The mean states of the large elements of an item of mortars, in the active lanes. */
KERNEL_CODE struct state means_at_mortars(const struct view *view, mask active, int32_t item)
{
    struct state means = zero_state();
    for (int lane = 0; lane < LANES; lane++) {
        const struct trace large = ARRAY_OF(struct face, view->faces)[view->first_large + item * LANES + lane].left;
        if (!LANE(active, lane))
            continue;
        const struct state own = large.face == BUFFERED ? means : mean_state_of(view, large.index / LANES);
        UNROLL
        for (int v = 0; v < VARIABLES; v++)
            LANE(means.at[v], lane) = large.face == BUFFERED ? SCALAR_AT(view->halo_means, large.index, v, 0)
                                                             : LANE(own.at[v], large.index % LANES);
    }
    return means;
}
