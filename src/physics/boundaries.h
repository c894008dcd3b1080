/* What happens at a node of a boundary. `given` is the conserved state of the case's formulas, where it has one. */
#pragma once

#include "physics/boundary_rule.h"
#include "physics/instance.h"

/* The state behind an outflow: the inner one, with the pressure of `given` where that can travel upstream. */
POINTWISE struct state outflow_state(struct constants c, struct state inner, bool has_pressure, struct state given,
                                     struct normal unit)
{
#if IS_GAS
    if (has_pressure) {
        const struct point q = point_of(c, inner);
        struct state primitives = primitives_of(q);
        primitives.at[PRESSURE] = point_of(c, given).pressure;
        return state_choose(flow_speed(c, q, unit) < wave_speed(c, q, unit),
                            conserved_of(point_of_primitives(c, primitives)), inner);
    }
#endif
    return inner;
}

/* Most boundaries get the surface flux between the inner state and this one. */
POINTWISE struct state outer_state(struct constants c, struct boundary_rule rule, struct state inner,
                                   struct state given, struct normal unit)
{
#if HAS_MIRROR_WALL
    if (rule.is_wall)
        return mirror_state(inner, unit);
#endif
    if (rule.type == BOUNDARY_OUTFLOW)
        return outflow_state(c, inner, rule.has_given, given, unit);
    return given;
}

/* The others have a flux of their own. */
POINTWISE bool has_boundary_flux(struct boundary_rule rule) { return HAS_WALL_FLUX && rule.is_wall; }

POINTWISE struct state boundary_flux(struct constants c, struct boundary_rule rule, struct state inner,
                                     struct state given, struct normal unit)
{
#if HAS_WALL_FLUX
    return wall_flux(c, point_of(c, inner), unit);
#else
    return zero_state();
#endif
}
