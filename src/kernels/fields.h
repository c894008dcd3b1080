/* The fields and tables that a backend holds, and the view through which kernels read them. */
#pragma once

#include "case/config.h"
#include "mesh/faces/faces.h"

#include <stddef.h>

enum storage { STORED_DOUBLE, STORED_FLOAT, STORED_INT };

/* [item][component][point], in a backend's memory. On the CPU an item is a batch, each number is a vector over its
 * lanes, and an interleaved array is [item][point][component]. The width of an absent array is 0. */
struct array {
    void *data;
    int32_t items; /* elements or faces, whatever the lanes */
    uint16_t points;
    uint8_t width;
    uint8_t storage : 2, interleaved : 1;
};

/* Each row has the members of struct field. backend/fields.c evaluates them, and defines the other names. */
#define FIELDS(X)                                                                                                      \
    X(state, .name = "state", STATES_IF(true), .remapped = true, .stored = true, .is_overwritten = true)               \
    X(increment, STATES_IF(true), .is_overwritten = true) /* the second Runge-Kutta register */                        \
    X(tracers, .name = "tracers", .width = tracers, .remapped = true, .stored = true)                                  \
    X(self_potential, .name = "self_gravity", .width = self_gravity * POISSON_FIELD_WIDTH, .remapped = true,           \
      .stored = true)                                                /* the Poisson solver holds this one */           \
    X(saved, .is_overwritten = true, STATES_IF(saves_steps(config))) /* the state at the start of the step */          \
    X(register_sum, .is_overwritten = true, STATES_IF(controls_error(config)))                                         \
    X(traces, .on = ON_BUFFER, STATES_IF(true))                                                                        \
    X(failures, .width = 1, .points = 1, .is_integer = true, .cleared = true) /* 0, or the first stage that failed */  \
    X(local_bounds, .width = 2 * (steps_locally(config) || may_pair(config)), .points = 1,                             \
      .unit = 1 / unit_of_time(config))                                                                                \
    X(members, .width = may_pair(config), .points = 1) /* of a paired step */                                          \
    X(boundary_signals, .on = ON_BOUNDARIES, .width = may_pair(config), .cleared = true,                               \
      .unit = 1 / unit_of_time(config))                                                                                \
    X(is_forced, .width = config->time.follows_forcing, .points = 1, .fill = fill_is_forced)                           \
                                                                                                                       \
    /* Ja has a point for each direction and node. A Cartesian element has only Ja's diagonal, and one Jacobian. */    \
    X(metrics, .on = cartesian ? ON_ELEMENTS : ON_CURVED, .width = dimension,                                          \
      .points = cartesian ? 1 : dimension * nodes, .interleaved = true, .fill = fill_metrics)                          \
    X(straight_maps, .width = cartesian ? 0 : ((1 << dimension) - 1) * dimension + 1, .points = 1,                     \
      .fill = fill_straight_map)                                                                                       \
    X(inverse_jacobians, .width = 1, .points = cartesian ? 1 : nodes, .fill = fill_inverse_jacobians)                  \
    X(normals, .on = ON_SLOTS, .width = dimension + 1, .points = cartesian ? 1 : face_nodes, .interleaved = true)      \
    X(positions, .width = dimension * formulas_use_position(config), .points = cartesian ? config->degree + 1 : nodes, \
      .is_double = true, .fill = fill_positions)                                                                       \
    X(boundary_positions, .on = ON_BOUNDARIES, .width = dimension * has_boundary_formulas(config), .is_double = true,  \
      .fill = fill_boundary_positions)                                                                                 \
    X(hoisted_source, .width = config->source.hoisted_count, .is_double = true, .fill = fill_hoisted_source)           \
    X(hoisted_boundaries, .on = ON_BOUNDARIES, .width = most_hoisted_on_boundaries(config), .is_double = true,         \
      .fill = fill_hoisted_boundaries)                                                                                 \
    X(sizes, .width = 1, .points = 1, .fill = fill_size)                                                               \
    X(levels, .width = 1, .points = 1, .fill = fill_level)                                                             \
                                                                                                                       \
    /* A stage reads its neighbours' modal energies while it writes the next ones. */                                  \
    X(modal_energies, .width = MODAL_ENERGIES * config->needs_modal_energy, .points = 1, .cleared = true)              \
    X(next_modal_energies, .width = MODAL_ENERGIES * config->shocks.enabled, .points = 1)                              \
    X(halo_modal_energies, .on = ON_HALO, .width = MODAL_ENERGIES * config->shocks.enabled, .points = 1)               \
    X(alphas, .width = config->shocks.enabled, .points = 1, .cleared = true) /* of the latest stage */                 \
    X(means, .width = variables * sends_means, .points = 1, .cleared = true) /* for another rank's mortars */          \
    X(halo_means, .on = ON_HALO, .width = variables * sends_means, .points = 1)                                        \
    X(adapt_indicators, .width = config->adapt.variable.outputs > 0, .points = 1,                                      \
      .unit = config->adapt.indicator == INDICATOR_MAX ? config->units.indicator : 1)                                  \
    /* A family's parent would have the projections of these: adapt.variable, and the shock indicator's. */            \
    X(parent_variable, .is_overwritten = true, .width = config->adapt.buffer > 0 && config->adapt.variable.outputs)    \
    X(parent_shock_variable, .is_overwritten = true,                                                                   \
      .width = config->adapt.buffer > 0 && adapts_to_shocks(&config->adapt))                                           \
                                                                                                                       \
    /* Steady runs; see solver/steady/. block_change holds the block's mean until its end. */                          \
    X(step_multiples, .width = steps_locally(config), .points = 1)                                                     \
    X(wave_rates, .width = (2 + dimension) * takes_characteristic_steps(config), .points = 1)                          \
    X(has_outflow, .width = dimension * takes_characteristic_steps(config), .points = 1, .fill = fill_has_outflow)     \
    X(block_start, STEADY_STATE("steady_start"))                                                                       \
    X(block_change, STEADY_STATE("steady_mean"))                                                                       \
    X(last_change, STEADY_STATE("steady_change"))                                                                      \
    X(last_result, STEADY_STATE("steady_result"))                                                                      \
    X(anchor, STEADY_STATE("steady_anchor"))                                                                           \
    X(change_history, STEADY_HISTORY("steady_changes"))                                                                \
    X(result_history, STEADY_HISTORY("steady_results"))                                                                \
                                                                                                                       \
    /* The potential is counted from each element's first node. Without self-gravity the first two are the same. */    \
    X(potential, .width = self_gravity)                                                                                \
    X(fixed_potential, .width = has_potential, .fill = potential_in_element)                                           \
    X(potential_offsets, .width = has_potential, .points = 1, .fill = fill_potential_offset)                           \
    X(potential_jumps, .width = 2 * dimension * self_gravity, .points = face_nodes)                                    \
    X(background, .width = BACKGROUND_NUMBERS * has_background, .fill = background_in_element)                         \
                                                                                                                       \
    /* A mortar's faces are the large one, and then each small one. */                                                 \
    X(mortar_potential, .on = ON_MORTARS, .width = mortar_faces * has_potential, .fill = potential_on_mortar)          \
    X(mortar_background, .on = ON_MORTARS, .width = 3 * mortar_faces * has_background, .fill = background_on_mortar)   \
    X(mortar_defects, .on = ON_MORTARS, .width = !projects && dimension == 3 && !cartesian, .points = 3 * face_nodes,  \
      .fill = mortar_defects)                                                                                          \
    X(thermal_variables, .on = ON_BUFFER, STATES_IF(!projects))                                                        \
    X(atmosphere_fluxes, .on = ON_BUFFER, STATES_IF(projects && has_potential))                                        \
                                                                                                                       \
    /* The viscous flux takes two states. Where faces do not conform, face_terms are their values times the normal. */ \
    X(stresses, STATES_IF(viscous), .between_kernels = true)                                                           \
    X(stress_traces, .on = ON_BUFFER, STATES_IF(viscous))                                                              \
    X(more_stresses, STATES_IF(viscous), .between_kernels = true)                                                      \
    X(more_stress_traces, .on = ON_BUFFER, STATES_IF(viscous))                                                         \
    X(face_terms_x, .on = ON_BUFFER, STATES_IF(viscous))                                                               \
    X(face_terms_y, .on = ON_BUFFER, STATES_IF(viscous))                                                               \
    X(face_terms_z, .on = ON_BUFFER, STATES_IF(viscous && dimension == 3))                                             \
    X(diffusion_laws, .width = config->diffusion_laws.outputs)                                                         \
    X(eddy_viscosity, .width = config->parameters.subgrid != SUBGRID_NONE, .cleared = true)                            \
    X(lapse_flux,                                                                                                      \
      .width = dimension * (config->parameters.subgrid != SUBGRID_NONE && (has_potential || self_gravity)),            \
      .cleared = true)                                                                                                 \
                                                                                                                       \
    /* See kernels/forcing.h. */                                                                                       \
    X(forcing_phases, .width = 2 * dimension * is_stirred, .points = cartesian ? config->degree + 1 : nodes,           \
      .fill = fill_forcing_phases)                                                                                     \
    X(forcing_shape, .width = dimension * is_stirred)                                                                  \
                                                                                                                       \
    /* See physics/tracers.h. face_transport has the mass, and then each tracer's. */                                  \
    X(saved_tracers, .width = tracers)                                                                                 \
    X(tracers_before_source, .width = config->tracer_source.rates.outputs)                                             \
    X(tracer_increments, .width = tracers)                                                                             \
    X(tracer_traces, .on = ON_BUFFER, .width = tracers, .cleared = true)                                               \
    X(face_transport, .on = ON_TRANSPORT, .width = tracers ? 1 + tracers : 0, .points = 1)                             \
    X(masses, .width = tracers > 0, .points = 1) /* these and the means are those at the start of the step */          \
    X(tracer_means, .width = tracers, .points = 1)                                                                     \
    X(halo_tracer_means, .on = ON_HALO, .width = tracers, .points = 1)                                                 \
    X(zalesak_ratios, .width = 2 * tracers, .points = 1)                                                               \
    X(halo_zalesak_ratios, .on = ON_HALO, .width = 2 * tracers, .points = 1)

struct view {
#define FIELD_MEMBER(member, ...) struct array member;
    FIELDS(FIELD_MEMBER)

    /* Tables have no lanes. The operators are those of struct basis, in the working precision. */
    struct array derivative, weak, split, to_half, from_half, to_modes, to_subcells, stencils, subcell_edges;
    struct array weights, face_weights, node_weights;
    struct array paired_weights;  /* [later stages][member][PAIRED_WEIGHTS] */
    struct array reference_nodes; /* [axis][node] */
    struct array metric_places;   /* [item]: its item of `metrics`, or -1. Absent if all items store theirs. */
    struct array faces, links, trace_nodes, sent, first_adjacent, adjacent; /* those of struct faces */
    struct array forcing_loops, forcing_coefficients;
    struct array boundary_rules;                     /* one for each SLOT_ALIGNMENT slots from first_boundary on */
    struct array first_element_faces, element_faces; /* for the tracers' limiter */
    struct array added_fields;                       /* their arrays */

    /* The Poisson solver's arrays, which have its own lanes and the case's units. */
    struct array poisson_density, poisson_potential, poisson_jumps;
    int poisson_lanes;

    int points, nodes, face_nodes;
    int32_t elements, mortars;
    int32_t first_boundary, first_small, small_stride, first_large, buffer_shift; /* slots; see struct faces */
    bool cartesian;
    struct units units;
};

#define FIELD_NUMBER(member) ((int)(offsetof(struct view, member) / sizeof(struct array)))

/* Fields that a case adds, beginning with its averages, follow the built-in ones. */
enum {
    FIELD_STATE = FIELD_NUMBER(state),
    FIELD_INCREMENT = FIELD_NUMBER(increment),
    FIELD_TRACERS = FIELD_NUMBER(tracers),
    FIELD_SELF_POTENTIAL = FIELD_NUMBER(self_potential),
    FIRST_ADDED_FIELD = FIELD_NUMBER(derivative),
    MAX_ADDED_FIELDS = (int)MAX_AVERAGES + 4,
    MAX_FIELDS = FIRST_ADDED_FIELD + MAX_ADDED_FIELDS
};

/* One way by which gas enters and leaves an element. */
enum { OUTSIDE = INT32_MAX };

struct element_face {
    int32_t entry;     /* of face_transport: a slot before the large faces, or after those an element's source */
    int32_t neighbour; /* an element, ~(its entry of the halo), or OUTSIDE */
    int32_t sign;      /* that turns the entry outward */
};
