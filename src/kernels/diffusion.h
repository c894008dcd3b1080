/* Viscosity and resistivity that vary: by the case's formulas, and by a subgrid model. Cold kernels leave them at the
 * nodes, where the viscous passes and the step's bound read them. */
#pragma once

#include "kernels/boundaries.h"

KERNEL_CODE struct local_diffusion diffusion_at(const struct view *view, int32_t item, int node)
{
    struct local_diffusion local = {R(1), R(1), R(0)};
    if (view->diffusion_laws.width) {
        local.viscosity = VALUE_AT(view->diffusion_laws, item, LAW_VISCOSITY, node);
        local.resistivity = MAGNETIC_FIELD > 0 ? VALUE_AT(view->diffusion_laws, item, LAW_RESISTIVITY, node) : R(0);
    }
    if (view->eddy_viscosity.width)
        local.eddy_viscosity = VALUE_AT(view->eddy_viscosity, item, 0, node);
    return local;
}

#if HAS_VISCOSITY
KERNEL_CODE struct viscous_flux viscous_flux_at(const struct view *view, struct constants c, int32_t item, int node,
                                                struct state values, struct strain strain)
{
    struct viscous_flux flux = viscous_flux_of(c, diffusion_at(view, item, node), values, strain);
    if (view->lapse_flux.width) {
        UNROLL
        for (int axis = 0; axis < DIMENSION; axis++)
            ENTRY(flux, STRESSES + axis) += VALUE_AT(view->lapse_flux, item, axis, node);
    }
    return flux;
}
#endif

/* diffusion_at, for a node of boundary slots. */
KERNEL_CODE struct boundary_diffusion diffusion_at_boundary(const struct view *view, int32_t item, int node, real area)
{
    struct local_diffusion local = {R(1), R(1), R(0)};
    if (boundary_rule_at(view, item).viscous != VISCOUS_FREE) /* only open boundaries read it */
        return (struct boundary_diffusion){local, R(1)};
    const struct inner_nodes inner = inner_nodes_at(view, item, node, 0);
    if (view->diffusion_laws.width) {
        local.viscosity = inner_value(view->diffusion_laws, &inner, LAW_VISCOSITY);
        local.resistivity = inner_value(view->diffusion_laws, &inner, LAW_RESISTIVITY);
    }
    if (view->eddy_viscosity.width)
        local.eddy_viscosity = inner_value(view->eddy_viscosity, &inner, 0);
    const real depth = OPERATOR(view->weights)[0] / (area * inner_value(view->inverse_jacobians, &inner, 0));
    return (struct boundary_diffusion){local, depth};
}

#if HAS_VISCOSITY
/* The part of an outflow's traction that would be unstable. It has only the velocity's derivative along the line that
 * ends at the face, so a developed flow keeps all of its shear. */
KERNEL_CODE struct vector unstable_traction(const struct view *view, struct constants c, int32_t item, int node,
                                            struct state diffused, struct boundary_diffusion at)
{
    struct inner_nodes inner = inner_nodes_at(view, item, node, 0);
    const struct state at_face = inner_state(view, &inner);
    const real viscosity = coefficients_of(c, at.local, diffused).viscosity;
    const real excess = R(1) - stable_flux_fraction(c, diffused, at.depth, viscosity / mass_in(at_face));
    struct vector slope = zero_vector();
    if (!any_lane(excess > R(0)))
        return slope;
    KEEP_ROLLED
    for (int i = 1; i < view->points; i++) {
        inner = inner_nodes_at(view, item, node, i);
        slope = add(slope, scale(splat(OPERATOR(view->derivative)[i]),
                                 subtract(velocity_in(at_face), velocity_in(inner_state(view, &inner)))));
    }
    return scale(excess * viscosity * OPERATOR(view->weights)[0] / at.depth, slope);
}

/* boundary_viscous_flux, at a node of boundary slots. */
KERNEL_CODE struct state viscous_flux_at_boundary(const struct view *view, struct constants c, int32_t item, int node,
                                                  struct state flux, struct state diffused, struct state given,
                                                  struct normal unit, real area)
{
    const struct boundary_rule rule = boundary_rule_at(view, item);
    const struct boundary_diffusion at = diffusion_at_boundary(view, item, node, area);
    if (is_outflow(rule))
        flux = with_vector(flux, MOMENTUM,
                           subtract(vector_in(flux, MOMENTUM), unstable_traction(view, c, item, node, diffused, at)));
    return boundary_viscous_flux(c, rule, flux, diffused, given, unit, at);
}
#endif

/* From the first columns of the scratch array. A value below 0 counts as 0, and a NaN stays. */
KERNEL_CODE void keep_diffusion_laws(struct kernel_context *k, int32_t item, int node)
{
    const struct units units = k->view->units;
    const double factors[DIFFUSION_LAWS] = {1 / (units.density * units.speed * units.length),
                                            1 / (units.speed * units.length), 1};
    UNROLL
    for (int law = 0; law < DIFFUSION_LAWS; law++) {
        const real value = NARROW(factors[law] * WIDE_AT(k->task->scratch, in_chunk(k, item), law, node));
        VALUE_AT(k->view->diffusion_laws, item, law, node) = choose(value < R(0), R(0), value);
    }
}

#if HAS_VISCOSITY
/* From the gradients of the pressure and the potential within the element. */
KERNEL_CODE struct vector adiabatic_lapse_at(const struct view *view, struct constants c, int32_t item, int node)
{
    const int points = view->points;
    const struct point q = point_of(c, state_at(view->state, item, node));
    struct vector pressure_gradient = zero_vector();
    struct vector potential_gradient = zero_vector();
    KEEP_ROLLED
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= points) {
        const int i = node / stride % points;
        const struct vector metric =
            scale(inverse_jacobian_at(view, item, node), metric_at(view, item, direction, node));
        KEEP_ROLLED
        for (int j = 0; j < points; j++) {
            const int other = node + (j - i) * stride;
            const struct vector weights = scale(splat(OPERATOR(view->derivative)[i * points + j]), metric);
            const real pressure = point_of(c, state_at(view->state, item, other)).pressure;
            pressure_gradient = add(pressure_gradient, scale(pressure - q.pressure, weights));
            potential_gradient = add(potential_gradient,
                                     scale(potential_at(view, item, other) - potential_at(view, item, node), weights));
        }
    }
    return adiabatic_lapse(q.density, pressure_gradient, potential_gradient);
}
#endif

/* From the velocity's gradient within the element. */
KERNEL_CODE void subgrid_model(struct kernel_context *k, int32_t item, int node)
{
#if HAS_VISCOSITY
    const struct view *view = k->view;
    const int points = view->points;
    const struct state u = state_at(view->state, item, node);
    const struct vector velocity = velocity_in(u);
    const real inverse_jacobian = inverse_jacobian_at(view, item, node);
    struct vector slopes[DIMENSION] = {{{R(0)}}};
    UNROLL
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= points) {
        const int i = node / stride % points;
        struct vector slope = zero_vector();
        KEEP_ROLLED
        for (int j = 0; j < points; j++)
            if (j != i)
                slope =
                    add(slope,
                        scale(splat(OPERATOR(view->derivative)[i * points + j]),
                              subtract(velocity_in(state_at(view->state, item, node + (j - i) * stride)), velocity)));
        const struct vector metric = scale(inverse_jacobian, metric_at(view, item, direction, node));
        UNROLL
        for (int axis = 0; axis < DIMENSION; axis++)
            slopes[axis] = add(slopes[axis], scale(metric.at[axis], slope));
    }
    const real width = VALUE_AT(view->sizes, item, 0, 0) * ((scalar)1 / (scalar)points);
    const real constant = view->diffusion_laws.width ? VALUE_AT(view->diffusion_laws, item, LAW_SUBGRID_CONSTANT, node)
                                                     : splat(k->inputs->subgrid_constant);
    const real viscosity =
        mass_in(u) * (k->inputs->subgrid == SUBGRID_VREMAN ? vreman_viscosity(slopes, constant, width)
                                                           : smagorinsky_viscosity(slopes, constant, width));
    VALUE_AT(view->eddy_viscosity, item, 0, node) = viscosity;
    if (!view->lapse_flux.width)
        return;
    const struct constants c = k->inputs->c;
    const scalar inverse_prandtl = c.eddy_conductivity * c.gamma_minus_one / c.gamma;
    const struct vector flux = scale(inverse_prandtl * viscosity, adiabatic_lapse_at(view, c, item, node));
    UNROLL
    for (int axis = 0; axis < DIMENSION; axis++)
        VALUE_AT(view->lapse_flux, item, axis, node) = flux.at[axis];
#endif
}
