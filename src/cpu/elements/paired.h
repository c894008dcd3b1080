/* Turns a paired stage of a batch into one of low-storage form, in which the idle lanes keep their values. What has
 * been computed for those may rest on stale fluxes. */
#pragma once

#include "cpu/layout/classes.h"

static inline mask active_lanes(const struct cpu *cpu, int32_t batch)
{
    return cpu->classes.least_member == 0
               ? in_all_lanes(true)
               : VALUE_AT(cpu->view.members, batch, 0, 0) >= splat((scalar)cpu->classes.least_member);
}

/* Scales a tracer's changes over the whole step, and returns its increments. */
static inline real *pair_tracer(const struct cpu *cpu, const struct stage *stage, int32_t batch, int tracer,
                                real *changes)
{
    const struct member_weights weights = member_weights_of(&cpu->view, stage->later_stages, batch);
    const mask active = active_lanes(cpu, batch);
    real *increments = cpu->classes.increments;
    for (int node = 0; node < cpu->nodes; node++) {
        increments[node] = paired_tracer_increment(&cpu->view, weights, batch, tracer, node);
        changes[node] = choose(active, weights.step * changes[node], R(0));
    }
    return increments;
}
