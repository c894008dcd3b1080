/* Mortars that make no entropy, after Friedrich et al. (2018) and Chan, Bencomo and Del Rey Fernandez (2021). Each node
 * i of the small faces shares a two-point flux with each node j of the large one. With the weights w, the
 * interpolation P and the outward normals n and N:
 *     B_ij = w_i (P_ij n_i + d_j),   F_ij = F#(a_i, u_j; B_ij)
 *     small: F*_i = sum over j of F_ij/w_i + D_i,   large: F*_j = -sum over i of (F_ij + w_i P_ij D_i)/w_j
 * d is in backend/mortar_defects.h. */
#pragma once

#include "physics/instance.h"

#if CONSERVES_ENERGY
/* The volume fluxes that take logarithmic means are those that conserve entropy. For a mixture only one does. */
POINTWISE struct state conserving_flux(int flux, struct constants c, struct point left, struct point right,
                                       struct normal n)
{
#define CONSERVING_CASE(name, needs_logarithms) CONSERVING_CASE_##needs_logarithms(name)
#define CONSERVING_CASE_true(name) \
    case FLUX_##name:              \
        return flux_##name(c, left, right, ln, n);
#define CONSERVING_CASE_false(name)
#if GASES > 1
    flux = FLUX_chandrashekar;
#endif
    const struct log_means ln = log_means_of(c, left, right, false);
    switch (flux) {
        VOLUME_FLUXES(CONSERVING_CASE)
    default:
        return zero_state();
    }
}

POINTWISE struct state entropy_variables_of(struct constants c, struct point q)
{
    return diagnose(c, q).entropy_variables;
}

/* D at a node of a small face, from the large face's state and entropy variables as they are interpolated there. It
 * acts only where it destroys entropy. `signal` is the fastest of both faces, times the area. */
POINTWISE struct state mortar_dissipation(struct constants c, struct point q, struct state outer,
                                          struct state outer_variables, real signal)
{
    const struct state jump = state_jump(conserved_of(q), outer);
    const struct state variables = state_jump(entropy_variables_of(c, q), outer_variables);
    real alignment = R(0);
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        alignment += jump.at[v] * variables.at[v];
    return state_scale(choose(alignment > R(0), R(-0.5) * signal, R(0)), jump);
}
#endif

/* A two-point flux on the faces asks for none. */
POINTWISE bool dissipates(int surface_flux)
{
#define COUNT_FLUX(name, needs_logarithms) +1
    return surface_flux >= (0 VOLUME_FLUXES(COUNT_FLUX));
}
