/* The finite-volume flux between two subcells. */
#pragma once

#include "physics/instance.h"

/* An element's blending factor, and the settings of its finite-volume scheme. */
struct blend {
    real alpha;
    real llf_weight;         /* in their flux; the rest resolves contacts */
    real slopes, end_slopes; /* factors on their reconstruction */
    real field;              /* the fraction of alpha that holds for the field; the rest keeps with_flux_of_field */
};

POINTWISE struct blend plain_blend(real alpha) { return (struct blend){alpha, R(0), R(1), R(0), R(1)}; }

/* Where llf_weight is 1, the contact-resolving flux need not have been evaluated. */
POINTWISE struct state hybrid_flux(struct state contact, real llf_weight, struct state llf)
{
    return state_choose(llf_weight < R(1), state_add(contact, llf_weight, state_jump(contact, llf)), llf);
}

/* The nonconservative terms take the nodes' own states. */
POINTWISE struct state with_subcell_coupling(struct constants c, struct state flux, real weight, struct point own,
                                             struct point other, struct normal n)
{
    return with_coupling(c, flux, own, add_coupling(no_coupling(), c.coupling_weight * weight, other, n));
}

POINTWISE struct face_flux for_both_subcells(struct constants c, struct blend blend, struct state common,
                                             struct point left, struct point right, struct normal unit, real area)
{
    return (struct face_flux){state_scale(area, with_subcell_coupling(c, common, blend.field, left, right, unit)),
                              state_scale(area, with_subcell_coupling(c, common, blend.field, right, left, unit))};
}

#ifdef HAS_CLEANING
/* The Riemann solver that resolves contacts, as in contact_flux_of, in its three parts. */
typedef struct hlld_fan contact_fan;
#define contact_solver_speeds hlld_speeds
#define contact_fan_between hlld_fan_between
#define flux_in_contact_fan flux_in_hlld_fan

/* Toro's HLLC between waves of this speed, for a gas whose field is left out. */
POINTWISE struct state hllc_of_gas(struct constants c, struct point left, struct point right, real speed,
                                   struct normal n)
{
    const struct hllc_fan fan = hllc_fan_between(left, right, (struct signal_speeds){-speed, speed}, n);
    struct point q = point_choose(fan.from_left, left, right);
    q.energy = kinetic_energy(q) + c.inverse_gamma_minus_one * q.pressure;
    const struct point star = star_state(q, fan, n);
    const real contact = along(star.velocity, n);
    const real mass = star.density * contact;
    return gas_state(mass, add_along(scale(mass, star.velocity), star.pressure, n),
                     (star.energy + star.pressure) * contact);
}

/* `speed` is the fastest signal with the field, without which a dense blob would empty its surroundings. */
POINTWISE struct state flux_of_gas_alone(struct constants c, real llf_weight, struct point left, struct point right,
                                         real speed, struct normal n)
{
    const struct state jump = state_jump(conserved_of(unmagnetised(left)), conserved_of(unmagnetised(right)));
    const struct state llf =
        state_add(state_mean(flux_of_gas(c, left, n), flux_of_gas(c, right, n)), R(-0.5) * speed, jump);
    const struct state flux = hybrid_flux(hllc_of_gas(c, left, right, speed, n), llf_weight, llf);
    return gas_state(flux.at[DENSITY], vector_in(flux, MOMENTUM), flux.at[ENERGY]);
}

/* Blends that with the flux of the whole state. */
POINTWISE struct state with_gas_alone(struct constants c, struct blend blend, struct state whole, struct point left,
                                      struct point right, real speed, struct normal n)
{
    const struct state gas = flux_of_gas_alone(c, blend.llf_weight, left, right, speed, n);
    return state_choose(blend.field < R(1), state_add(gas, blend.field, state_jump(gas, whole)), whole);
}
#else
#if IS_GAS
typedef struct hllc_fan contact_fan;
#define contact_solver_speeds hllc_speeds
#define contact_fan_between hllc_fan_between
#define flux_in_contact_fan flux_in_hllc_fan
#endif

POINTWISE struct state with_gas_alone(struct constants c, struct blend blend, struct state whole, struct point left,
                                      struct point right, real speed, struct normal n)
{
    return whole;
}
#endif
