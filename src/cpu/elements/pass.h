/* The element pass: volume term, surface term, Jacobian, source and update, while a batch is in the cache.
 *     du/dt = source - (volume term + sum over faces of F* / w) / J */
#pragma once

#include "base/clock.h"
#include "cpu/elements/background.h"
#include "cpu/elements/gravity.h"
#include "cpu/elements/limiter_and_indicator.h"
#include "cpu/elements/subcells.h"
#include "cpu/elements/tracers.h"
#include "cpu/elements/volume.h"
#include "cpu/faces/boundaries.h"
#include "cpu/faces/viscous.h"
#include "cpu/formulas.h"
#include "cpu/layout/prefetch_list.h"

static void note_failures(struct cpu *cpu, int32_t batch, mask physical, int stage)
{
    if (all_lanes(physical))
        return;
    for (int lane = 0; lane < LANES; lane++) {
        int32_t *failure = &INTEGERS(cpu->view.failures)[element_in(&cpu->view, batch, lane)];
        if (!physical[lane] && !*failure)
            *failure = stage;
    }
}

/* For tracers and self-gravity it leaves the outward mass fluxes in cpu->work.inflows. */
static void add_surface(struct cpu *cpu, int32_t batch)
{
    const scalar lift = cpu->inverse_weights[0];
    struct state *residual = cpu->work.residual;
    real *masses = cpu->work.inflows;
    const int count = cpu->face_nodes;
    for (int face = 0; face < FACES; face++) {
        const struct route *route = &cpu->routes.fluxes[batch * FACES + face];
        struct lane_sources sources;
        follow_route(cpu, (struct layer){.traces = cpu->fluxes}, route, &sources);
        if (FLUX_SIDES > 1)
            for (int i = 0; i < route->count; i++)
                sources.groups[i].start = fluxes_at(cpu, route->groups[i].batch)->at;
        const real outward = choose(mask_of_lanes(route->marked), R(-1), R(1));
        const int32_t *nodes = node_table(cpu, face, 0);
        for (int node = 0; node < count; node++) {
            if (node % 2)
                prefetch_some(&cpu->work.prefetch);
            const struct state flux = gather_node(&sources, node);
            residual[nodes[node]] = state_add(residual[nodes[node]], lift * outward, flux);
            if (masses)
                *masses++ = outward * mass_in(flux);
        }
    }
}

/* With a constant `paired` each kind of stage has a loop of its own. */
POINTWISE void update_nodes(bool paired, struct cpu *cpu, struct constants c, struct stage_weights weights,
                            struct member_weights member, int32_t batch, struct range nodes)
{
    const bool has_source = cpu->config->source.outputs > 0;
    const real step = weights.step * member.step;
    const real *inverse_jacobian = item_of(cpu->view.inverse_jacobians, batch);
    const int jacobian_step = cpu->view.cartesian ? 0 : 1;
    struct state *restrict state = states_of(cpu->view.state, batch);
    struct state *restrict increment = states_of(cpu->view.increment, batch);
    const struct state *restrict saved = paired ? states_of(cpu->view.saved, batch) : NULL;
    const struct diffused *restrict viscous =
        HAS_VISCOSITY && cpu->view.stresses.width ? viscous_term_of(cpu, batch) : NULL;
    const mask active = active_lanes(cpu, batch);
    const struct state *restrict residual = cpu->work.residual;
    for (int node = nodes.first; node < nodes.first + nodes.count; node++) {
        if (LOOKS_AHEAD || FETCHES_LATE)
            prefetch_now(&increment[smaller(node + 6, cpu->nodes - 1)], sizeof *increment);
        struct state sum = residual[node];
        if (viscous)
            sum = plus_diffused(sum, &viscous[node]);
        if (paired) /* an idle lane's weights are 0, but its sum may not be a number */
            sum = state_choose(active, sum, zero_state());
        struct state change = state_scale(-step * inverse_jacobian[node * jacobian_step], sum);
        if (has_source)
            change = state_add(change, step, source_at(cpu, node - nodes.first));
        change = with_cleaning_decay(c, change, step, state[node]);
        const struct registers before = {state[node],
                                         paired ? paired_increments(member, saved[node], increment[node], state[node])
                                         : reads_register(weights) ? increment[node]
                                                                   : zero_state()};
        const struct registers after = after_stage(weights, before, change);
        if (!paired && writes_register(weights))
            increment[node] = after.k;
        if (weights.advances)
            state[node] = after.u;
    }
}

static void update(struct cpu *cpu, const struct constants *c, const struct stage *stage, int32_t batch)
{
    const struct stage_weights weights = weights_of(stage);
    struct member_weights member = {.step = weights.local ? VALUE_AT(cpu->view.step_multiples, batch, 0, 0) : R(1)};
    if (weights.paired)
        member = member_weights_of(&cpu->view, stage->later_stages, batch);
    if (weights.saves)
        memcpy(states_of(cpu->view.saved, batch), states_of(cpu->view.state, batch), cpu->nodes * sizeof(struct state));
    for (struct range nodes = {0}; nodes.first < cpu->nodes; nodes.first += nodes.count) {
        nodes.count = smaller(BLOCK_NODES, cpu->nodes - nodes.first);
        if (cpu->config->source.outputs > 0)
            evaluate_source(cpu, batch, nodes);
        if (cpu->work.mass_sources)
            for (int i = 0; i < nodes.count; i++)
                cpu->work.mass_sources[nodes.first + i] = mass_in(source_at(cpu, i));
        if (weights.paired)
            update_nodes(true, cpu, *c, weights, member, batch, nodes);
        else
            update_nodes(false, cpu, *c, weights, member, batch, nodes);
    }
}

/* Adds the time since `start` to a sum, and returns the time now. */
static double lap(const struct cpu *cpu, double start, double *sum)
{
    const double now = cpu->base.timed ? clock_seconds() : 0;
    *sum += now - start;
    return now;
}

static void compute_interfaces(struct cpu *cpu, const struct constants *c, int32_t step, bool uses_saved)
{
    const struct range batches = cpu->schedule.steps[step].interfaces;
    double start = cpu->base.timed ? clock_seconds() : 0;
    if (cpu->view.stresses.width)
        request_for_step(cpu, step);
    if (!FETCHES_LATE)
        plan_prefetch(cpu, step, uses_saved);
    if (cpu->view.stresses.width) {
        set_requested_stresses(cpu, c, step);
        start = lap(cpu, start, &cpu->base.gradient_seconds);
    }
    if (FETCHES_LATE)
        plan_prefetch(cpu, step, uses_saved);
    for (int32_t i = batches.first; i < batches.first + batches.count; i++) {
        const int32_t slot = interface_slot(cpu, i);
        if (needs_fluxes(cpu, slot))
            (slot < cpu->view.first_boundary ? compute_inner_faces : add_viscous_boundary_fluxes)(cpu, c, slot);
    }
    lap(cpu, start, &cpu->base.interface_seconds);
}

/* An idle batch still has its turn at the interfaces that an active one will need. */
static void pass_over(struct cpu *cpu, const struct constants *c, int32_t step)
{
    const struct range batches = cpu->schedule.steps[step].interfaces;
    bool is_needed = false;
    for (int32_t i = batches.first; i < batches.first + batches.count; i++)
        is_needed |= needs_fluxes(cpu, interface_slot(cpu, i));
    if (is_needed)
        compute_interfaces(cpu, c, step, false);
    if (cpu->view.stresses.width)
        release_stresses(cpu, cpu->schedule.steps[step].batch);
}

/* It evaluates the interfaces within the rank as their elements come up. */
static void elements_pass(struct cpu *cpu, const struct constants *constants, enum group group,
                          const struct stage *stage)
{
    const struct constants c = *constants;
    const struct range steps = cpu->schedule.groups[group];
    volume_function *const volume = volume_for(cpu->config->volume_flux);
    const bool logarithms = uses_logarithms(cpu->config->volume_flux) || cpu->view.potential.width;
    load_uniform_inputs(cpu, stage->time, stage->parameters.integrals);
    if (cpu->config->shocks.enabled)
        cpu->shocks.all_quiet = is_all_quiet(cpu, stage->parameters.modes);
    for (int32_t step = steps.first; step < steps.first + steps.count; step++) {
        const int32_t batch = cpu->schedule.steps[step].batch;
        if (!is_active(cpu, cpu->classes.elements, batch * LANES)) {
            pass_over(cpu, &c, step);
            continue;
        }
        compute_interfaces(cpu, &c, step, stage->saves || weights_of(stage).paired);
        note_failures(cpu, batch, set_points(cpu, &c, batch, logarithms), stage->number);
        cpu->work.coupled = has_nonconservative_terms(cpu, c, cpu->nodes);
        load_metrics(cpu, batch);
        volume(cpu, &c, batch);
        if (cpu->view.potential.width)
            add_gravity(cpu);
        add_nonconservative(cpu, &c, batch,
                            cpu->config->shocks.enabled ? blend_subcells(cpu, &c, batch, stage->parameters.modes)
                                                        : R(1));
        balance_background(cpu, &c, batch);
        add_surface(cpu, batch);
        if (cpu->view.potential_jumps.width)
            add_potential_jumps(cpu, batch);
        update(cpu, &c, stage, batch);
        if (cpu->view.stresses.width)
            release_stresses(cpu, batch);
        if (cpu->tracers.moving)
            advect_tracers(cpu, stage, batch);
        if ((cpu->config->limiter.enabled || cpu->config->shocks.enabled) && stage->advance != 0)
            limit_and_indicate(cpu, &c, batch, stage);
    }
    if (group == GROUP_OUTER && cpu->tracers.moving && cpu->tracers.starts)
        swap_arrays(&cpu->view.tracers, &cpu->view.saved_tracers);
    if (group == GROUP_OUTER && cpu->config->shocks.enabled && stage->advance != 0)
        swap_arrays(&cpu->view.modal_energies, &cpu->view.next_modal_energies);
    if (group == GROUP_OUTER && stage->pairing == PAIRED_FIRST) /* an idle batch writes neither */
        backend_copy(&cpu->base, cpu->view.next_modal_energies, &cpu->view.modal_energies);
}
