/* The flux between two subcells. */
#pragma once

#include "physics/instance.h"

/* How an element's subcells act. */
struct blend {
    real alpha;
    real caution;            /* the share of llf in their flux */
    real slopes, end_slopes; /* factors on their reconstruction */
    real field;              /* the share of alpha that holds for the field; the rest keeps with_flux_of_field */
};

POINTWISE struct blend plain_blend(real alpha) { return (struct blend){alpha, R(0), R(1), R(0), R(1)}; }

/* Where the caution is 1, the sharp flux need not have been evaluated. */
POINTWISE struct state cautious_flux(struct state sharp, real caution, struct state llf)
{
    return state_choose(caution < R(1), state_add(sharp, caution, state_jump(sharp, llf)), llf);
}

/* The nonconservative terms take the nodes' own states. */
POINTWISE struct state with_subcell_coupling(struct constants c, struct state flux, real weight, struct point own,
                                             struct point other, struct normal n)
{
    return with_coupling(c, flux, own, add_coupling(no_coupling(), c.coupling_weight * weight, other, n));
}

POINTWISE struct face_flux for_both_subcells(struct constants c, struct blend blend, struct state shared,
                                             struct point left, struct point right, struct normal unit, real area)
{
    return (struct face_flux){state_scale(area, with_subcell_coupling(c, shared, blend.field, left, right, unit)),
                              state_scale(area, with_subcell_coupling(c, shared, blend.field, right, left, unit))};
}

#ifdef HAS_CLEANING
/* As sharp_flux_of. */
#define flux_sharp flux_hlld

/* `speed` is the fastest signal with the field, without which a dense blob would empty its surroundings. */
POINTWISE struct state flux_of_gas_alone(struct constants c, real caution, struct point left, struct point right,
                                         real speed, struct normal n)
{
    const struct point a = unmagnetised(left);
    const struct point b = unmagnetised(right);
    const struct state sharp = any_lane(caution < R(1)) ? flux_in_fan(a, b, -speed, speed, R(0), n) : zero_state();
    return cautious_flux(sharp, caution, lax_friedrichs(c, a, b, n, speed));
}

/* Mixes that into the flux of the whole state. */
POINTWISE struct state with_gas_alone(struct constants c, struct blend blend, struct state whole, struct point left,
                                      struct point right, struct normal n)
{
    const real speed = real_max(fastest_signal(c, left, n), fastest_signal(c, right, n));
    const struct state gas = flux_of_gas_alone(c, blend.caution, left, right, speed, n);
    return state_choose(blend.field < R(1), state_add(gas, blend.field, state_jump(gas, whole)), whole);
}
#else
#define flux_sharp flux_hllc

POINTWISE struct state with_gas_alone(struct constants c, struct blend blend, struct state whole, struct point left,
                                      struct point right, struct normal n)
{
    return whole;
}
#endif
