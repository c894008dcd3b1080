/* Viscosity, heat conduction and resistivity, by the first method of Bassi and Rebay (1997), BR1.
 *
 * Halos and mortars move states, so everything here is kept in states. The diffused values, which are the velocity,
 * p/rho and any field, stand in the entries of the momentum, the energy and the field. */
#pragma once

#include "physics/boundaries.h"

enum {
    FIRST_DIFFUSED = MOMENTUM,
    DIFFUSED_END = MAGNETIC_FIELD > 0 ? MAGNETIC_FIELD + COMPONENTS : ENERGY + 1,
    STRESSES = COMPONENTS * (COMPONENTS + 1) / 2,
    CURRENTS = STRESSES + DIMENSION,
    VISCOUS_ENTRIES = CURRENTS + (MAGNETIC_FIELD > 0 ? 3 : 0)
};
static_assert(VISCOUS_ENTRIES <= STRESS_LAYERS * VARIABLES, "the layers hold the viscous flux");

/* The symmetric stress tensor, the flux of energy, and the antisymmetric flux of the field. */
struct viscous_flux {
    struct state layers[STRESS_LAYERS];
};

/* Of the diffused values, along each axis. */
struct gradient {
    struct state along[DIMENSION];
};

POINTWISE struct state with_diffused_field(struct state values, struct vector field)
{
    return MAGNETIC_FIELD > 0 ? with_vector(values, MAGNETIC_FIELD, field) : values;
}

POINTWISE struct state diffused_at(struct point q)
{
    return with_diffused_field(with_mechanics(zero_state(), q.velocity, p_over_rho(q)), field_of(q));
}

POINTWISE struct state diffused_of(struct constants c, struct state u) { return diffused_at(point_of(c, u)); }

/* The other entries are not in use, and are left alone. */
POINTWISE void add_to_diffused(struct state *sum, real weight, struct state values)
{
    UNROLL
    for (int v = FIRST_DIFFUSED; v < DIFFUSED_END; v++)
        sum->at[v] += weight * values.at[v];
}

POINTWISE void set_diffused(struct state *to, struct state values)
{
    UNROLL
    for (int v = FIRST_DIFFUSED; v < DIFFUSED_END; v++)
        to->at[v] = values.at[v];
}

POINTWISE int stress_index(int i, int j) { return i == j ? i : COMPONENTS - 1 + i + j; }

#define ENTRY(flux, index) (flux).layers[(index) / VARIABLES].at[(index) % VARIABLES]

/* The flux of the field's component j along the axis i. */
POINTWISE real field_flux_in(struct viscous_flux flux, int i, int j)
{
    if (MAGNETIC_FIELD == 0 || i == j)
        return R(0);
    const real entry = ENTRY(flux, CURRENTS + i + j - 1);
    return i < j ? entry : -entry;
}

/* All that diffuses of a gradient, in the entries of the flux that it drives: dv_i/dx_j + dv_j/dx_i, with half of that
 * where i = j, the gradient of p/rho, and dB_j/dx_i - dB_i/dx_j. */
struct strain {
    struct state layers[STRESS_LAYERS];
};

/* Adding to -0 changes no number, so the compiler drops it. */
POINTWISE struct strain no_strain(void)
{
    const struct state nothing = state_scale(R(-1), zero_state());
    return (struct strain){{nothing, nothing}};
}

/* Adds a multiple of the values, as a derivative along this axis. */
POINTWISE void add_slope(struct strain *strain, int axis, real weight, struct state values)
{
    ENTRY(*strain, STRESSES + axis) += weight * values.at[ENERGY];
    UNROLL
    for (int j = 0; j < COMPONENTS; j++) {
        ENTRY(*strain, stress_index(axis, j)) += weight * values.at[MOMENTUM + j];
        if (MAGNETIC_FIELD > 0 && j != axis)
            ENTRY(*strain, CURRENTS + axis + j - 1) += (axis < j ? weight : -weight) * values.at[MAGNETIC_FIELD + j];
    }
}

POINTWISE struct strain strain_of(struct gradient gradient)
{
    struct strain strain = no_strain();
    UNROLL
    for (int axis = 0; axis < DIMENSION; axis++)
        add_slope(&strain, axis, R(1), gradient.along[axis]);
    return strain;
}

struct diffusion_coefficients {
    real viscosity, conductivity, resistivity;
};

POINTWISE struct diffusion_coefficients coefficients_of(struct constants c, struct local_diffusion local,
                                                        struct state values)
{
    const real ratio = viscosity_ratio(c, values.at[ENERGY]) * local.viscosity;
    return (struct diffusion_coefficients){c.viscosity * ratio + c.eddy_weight * local.eddy_viscosity,
                                           c.conductivity * ratio + c.eddy_conductivity * local.eddy_viscosity,
                                           c.resistivity * local.resistivity};
}

POINTWISE struct viscous_flux viscous_flux_of(struct constants c, struct local_diffusion local, struct state values,
                                              struct strain strain)
{
    struct viscous_flux flux = {{zero_state(), zero_state()}};
    const struct diffusion_coefficients here = coefficients_of(c, local, values);
    real expansion = R(0);
    UNROLL
    for (int i = 0; i < DIMENSION; i++)
        expansion += R(2.0 / 3) * ENTRY(strain, i);
    UNROLL
    for (int i = 0; i < DIMENSION; i++) {
        real energy = here.conductivity * ENTRY(strain, STRESSES + i);
        UNROLL
        for (int j = 0; j < COMPONENTS; j++) {
            const real rate = ENTRY(strain, stress_index(i, j));
            ENTRY(flux, stress_index(i, j)) = here.viscosity * (i == j ? rate + rate - expansion : rate);
            energy += ENTRY(flux, stress_index(i, j)) * values.at[MOMENTUM + j];
            if (MAGNETIC_FIELD > 0 && i < j)
                ENTRY(flux, CURRENTS + i + j - 1) = here.resistivity * ENTRY(strain, CURRENTS + i + j - 1);
            if (MAGNETIC_FIELD > 0 && i != j)
                energy += field_flux_in(flux, i, j) * values.at[MAGNETIC_FIELD + j];
        }
        ENTRY(flux, STRESSES + i) = energy;
    }
    return flux;
}

POINTWISE struct state viscous_flux_along(struct viscous_flux flux, struct normal n)
{
    struct vector traction;
    struct vector field;
    struct vector energy = zero_vector();
    UNROLL
    for (int j = 0; j < COMPONENTS; j++) {
        struct vector stress = zero_vector();
        struct vector current = zero_vector();
        UNROLL
        for (int i = 0; i < DIMENSION; i++) {
            stress.at[i] = ENTRY(flux, stress_index(i, j));
            current.at[i] = field_flux_in(flux, i, j);
            energy.at[i] = ENTRY(flux, STRESSES + i);
        }
        traction.at[j] = along(stress, n);
        field.at[j] = along(current, n);
    }
    return with_diffused_field(with_mechanics(zero_state(), traction, along(energy, n)), field);
}

/* An open boundary that takes both the velocity and the shear from inside lets vortices grow, unless convection beats
 * diffusion across the `depth` of a face node: a cell Peclet number over 1/2. Elsewhere a known exterior therefore
 * prescribes the tangential velocity. An inflow prescribes only its direction. */
POINTWISE struct vector open_velocity(real viscosity, struct boundary_rule rule, struct vector inner,
                                      struct state given, struct normal unit, real depth)
{
    if (rule.type == BOUNDARY_OUTFLOW)
        return inner;
    const struct vector outer = vector_in(given, VELOCITY);
    const real flow = along(outer, unit);
    const real factor = rule.type == BOUNDARY_INFLOW ? choose(flow < R(0), along(inner, unit) / flow, R(0)) : R(1);
    const mask convective = given.at[DENSITY] * flow * depth > R(0.5) * viscosity;
    return add(inner, scale(choose(convective, R(0), R(1)), tangential(subtract(scale(factor, outer), inner), unit)));
}

/* The same for the field. */
POINTWISE struct vector open_field(real resistivity, struct boundary_rule rule, struct state inner, struct state given,
                                   struct normal unit, real depth)
{
    if (rule.type == BOUNDARY_OUTFLOW)
        return field_in(inner);
    const mask convective = along(vector_in(given, VELOCITY), unit) * depth > R(0.5) * resistivity;
    return add(field_in(inner),
               scale(choose(convective, R(0), R(1)), tangential(subtract(field_in(given), field_in(inner)), unit)));
}

/* The diffused values on a boundary. `given` is the primitive state of the case's formulas, where it has one. No flow
 * crosses a wall, whatever its velocity. */
POINTWISE struct state boundary_values(struct constants c, struct boundary_rule rule, struct state inner,
                                       struct state given, struct normal unit, struct boundary_diffusion at)
{
    const struct diffusion_coefficients here = coefficients_of(c, at.local, inner);
    if (rule.viscous == VISCOUS_FREE)
        return with_vector(with_diffused_field(inner, open_field(here.resistivity, rule, inner, given, unit, at.depth)),
                           MOMENTUM,
                           open_velocity(here.viscosity, rule, vector_in(inner, MOMENTUM), given, unit, at.depth));
    if (is_mirror(rule))
        return state_mean(inner, mirror_image(rule, inner, unit));
    const struct state outer = rule.viscous == VISCOUS_SLIP ? inner : diffused_at(point_of_primitives(c, given));
    if (rule.viscous == VISCOUS_GIVEN)
        return outer;
    return with_mechanics(inner, tangential(vector_in(outer, MOMENTUM), unit),
                          rule.isothermal ? outer.at[ENERGY] : inner.at[ENERGY]);
}

/* An outflow takes both the values and their flux from inside. Only the waves' dissipation keeps that stable, so just
 * this fraction of a flux may pass where diffusion is faster than they are. */
POINTWISE real stable_flux_fraction(struct constants c, struct state inner, real depth, real diffusivity)
{
    return real_min(R(2) * root(c.gamma * inner.at[ENERGY]) * depth / diffusivity, R(1));
}

/* The viscous flux through a boundary, from the inner one along the unit normal. Of each value and its flux a boundary
 * prescribes just one, which keeps the scheme stable. Walls are perfect conductors, so no field diffuses into them.
 * A mirror with a normal field prescribes the tangential field, and so lets that diffuse. */
POINTWISE struct state boundary_viscous_flux(struct constants c, struct boundary_rule rule, struct state flux,
                                             struct state inner, struct state given, struct normal unit,
                                             struct boundary_diffusion at)
{
    if (MAGNETIC_FIELD > 0 && rule.type == BOUNDARY_OUTFLOW && c.resistivity > 0)
        flux = with_diffused_field(
            flux,
            scale(stable_flux_fraction(c, inner, at.depth, c.resistivity * at.local.resistivity), field_in(flux)));
    const struct vector traction = vector_in(flux, MOMENTUM);
    const real magnetic = MAGNETIC_FIELD > 0 ? dot(field_in(flux), field_in(inner)) : R(0);
    if (rule.viscous == VISCOUS_SLIP)
        return with_mechanics(with_diffused_field(zero_state(), rule.field_is_normal ? field_in(flux) : zero_vector()),
                              add_along(zero_vector(), along(traction, unit), unit), R(0));
    if (rule.viscous == VISCOUS_GIVEN)
        return flux;
    if (rule.viscous == VISCOUS_FREE) {
        const struct vector shear = tangential(traction, unit);
        return with_mechanics(flux, shear, dot(shear, vector_in(inner, MOMENTUM)) + magnetic);
    }
    const real work = dot(traction, tangential(vector_in(given, VELOCITY), unit));
    const real heat = flux.at[ENERGY] - dot(traction, vector_in(inner, MOMENTUM)) - magnetic;
    return with_mechanics(zero_state(), traction, rule.isothermal ? work + heat : work);
}
