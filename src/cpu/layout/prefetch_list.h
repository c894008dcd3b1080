/* What a pass will read next, to be fetched during its arithmetic. */
#pragma once

#include "cpu/faces/tracers.h"
#include "cpu/layout/classes.h"
#include "cpu/layout/step_reads.h"

/* A state this small stays in a core's part of the caches with its registers, and a plan would cost up to a tenth. */
enum { CACHED_BYTES = 3 << 19 };

static void plan_nodes(struct cpu *cpu, const struct state *batch, int face)
{
    if (face == WHOLE_BATCH)
        prefetch_add(&cpu->work.prefetch, batch, cpu->nodes * sizeof *batch);
    else
        prefetch_add_pieces(&cpu->work.prefetch, batch, node_table(cpu, face, 0), cpu->face_nodes);
}

static void plan_shape(struct cpu *cpu, int32_t batch)
{
    struct prefetch *plan = &cpu->work.prefetch;
    if (cpu->view.cartesian) {
        prefetch_now(item_of(cpu->view.metrics, batch), sizeof(struct metric));
        prefetch_now(item_of(cpu->view.inverse_jacobians, batch), sizeof(real));
        return;
    }
    prefetch_add(plan, item_of(cpu->view.straight_maps, batch), sizeof(real) * (STRAIGHT_FLAG + 1));
    if (stored_metrics_of(cpu, batch))
        prefetch_add(plan, stored_metrics_of(cpu, batch), sizeof(struct metric) * DIMENSION * cpu->nodes);
    prefetch_add(plan, inverse_jacobians_of(&cpu->view, batch), sizeof(real) * cpu->nodes);
}

/* A piece holds several nodes of a tracer. */
static void plan_tracer_faces(struct cpu *cpu, int32_t batch, int face)
{
    const int32_t *nodes = node_table(cpu, face, 0);
    const int run = face / 2 == 1 ? cpu->points : cpu->face_nodes;
    for (int k = 0; k < cpu->view.tracers.width; k++)
        for (int node = 0; node < cpu->face_nodes; node += run)
            prefetch_add(&cpu->work.prefetch, &components_of(cpu->view.tracers, batch, k, 1)[nodes[node]],
                         (nodes[node + run - 1] - nodes[node] + 1) * sizeof(real));
}

static void plan_viscous_term(struct cpu *cpu, int32_t batch)
{
    prefetch_add(&cpu->work.prefetch, viscous_term_of(cpu, batch), cpu->nodes * sizeof(struct diffused));
}

static void plan_normal_fluxes(struct cpu *cpu, int32_t batch, int face)
{
    const bool is_whole = face == WHOLE_BATCH;
    prefetch_add(&cpu->work.prefetch, normal_fluxes_of(cpu, batch, is_whole ? 0 : face),
                 (is_whole ? FACES : 1) * cpu->face_nodes * sizeof(struct diffused));
}

static void prefetch_neighbour_routes(const struct cpu *cpu, int32_t batch)
{
    prefetch_now(&cpu->routes.neighbours[batch * FACES], FACES * sizeof(struct route));
}

static void plan_for_gradients(struct cpu *cpu, int32_t batch)
{
    const struct route *routes = &cpu->routes.neighbours[batch * FACES];
    plan_nodes(cpu, states_of(cpu->view.state, batch), WHOLE_BATCH);
    for (const struct route *route = routes; route < routes + FACES; route++)
        for (const struct lane_group *group = route->groups; group < route->groups + route->count; group++)
            if (!is_buffered(*group) && group->batch != batch)
                plan_nodes(cpu, states_of(cpu->view.state, group->batch), face_of(*group));
    plan_shape(cpu, batch);
}

static void plan_read(struct cpu *cpu, struct read read)
{
    if (read.what == READS_STATE)
        plan_nodes(cpu, states_of(cpu->view.state, read.batch), read.face);
    else if (read.what == READS_SHAPE)
        plan_shape(cpu, read.batch);
    else if (read.what == READS_TRACERS)
        plan_tracer_faces(cpu, read.batch, read.face);
    else if (read.what == READS_FOR_GRADIENTS && !FETCHES_LATE)
        prefetch_neighbour_routes(cpu, read.batch);
    else if (read.what == READS_NORMAL_FLUXES && !awaits_stresses(cpu, read.batch))
        plan_normal_fluxes(cpu, read.batch, read.face);
}

/* What a batch reads after its volume term. */
static void plan_registers(struct cpu *cpu, int32_t batch, bool uses_saved)
{
    struct prefetch *plan = &cpu->work.prefetch;
    if (cpu->view.stresses.width)
        plan_viscous_term(cpu, batch);
    plan_nodes(cpu, states_of(cpu->view.increment, batch), WHOLE_BATCH);
    if (uses_saved)
        plan_nodes(cpu, states_of(cpu->view.saved, batch), WHOLE_BATCH);
    if (cpu->view.hoisted_source.width)
        prefetch_add(plan, &WIDE_AT(cpu->view.hoisted_source, batch, 0, 0),
                     item_bytes(cpu->view.hoisted_source) * LANES);
    if (!cpu->tracers.moving)
        return;
    const size_t bytes = sizeof(real) * cpu->view.tracers.width * cpu->nodes;
    prefetch_add(plan, item_of(cpu->view.tracers, batch), bytes);
    prefetch_add(plan, item_of(cpu->view.tracer_increments, batch), bytes);
    if (cpu->tracers.starts)
        prefetch_add(plan, item_of(cpu->view.saved_tracers, batch), bytes);
}

/* The routes that the next step follows, and those that its plans follow for the step after it. */
static void prefetch_routes(const struct cpu *cpu, int32_t step)
{
    const struct schedule_step next = cpu->schedule.steps[step + 1];
    prefetch_now(&cpu->routes.fluxes[next.batch * FACES], FACES * sizeof(struct route));
    for (int32_t i = next.interfaces.first; i < next.interfaces.first + next.interfaces.count; i++)
        prefetch_now(trace_routes(cpu, interface_slot(cpu, i)), 2 * sizeof(struct route));
    const struct step_reads *list = &cpu->reads[step + 1];
    prefetch_now(list + FETCHES_LATE, sizeof *list);
    if (FETCHES_LATE)
        for (const struct read *read = list->reads; read < list->reads + list->count; read++)
            if (read->what == READS_FOR_GRADIENTS)
                prefetch_neighbour_routes(cpu, read->batch);
}

/* What a step reads of its slots. */
static void plan_slots(struct cpu *cpu, struct schedule_step step)
{
    for (int32_t i = step.interfaces.first; i < step.interfaces.first + step.interfaces.count; i++) {
        const int32_t slot = interface_slot(cpu, i);
        prefetch_add(&cpu->work.prefetch, normals_of(cpu, slot),
                     cpu->view.normals.points * sizeof(struct packed_normal));
        if (slot >= cpu->view.first_boundary) {
            prefetch_add(&cpu->work.prefetch, fluxes_of(cpu, slot, false), cpu->face_nodes * sizeof(struct state));
            prefetch_add(&cpu->work.prefetch, entry_of(cpu, cpu->view.traces, slot),
                         cpu->face_nodes * sizeof(struct state));
        }
        if (cpu->tracers.moving)
            prefetch_now(transport_of(cpu, slot), (1 + cpu->view.tracers.width) * sizeof(real));
    }
}

/* How often a batch's gradients call prefetch_some. */
static int gradient_calls(const struct cpu *cpu)
{
    return (DIMENSION - 1) * cpu->nodes + 2 * DIMENSION * cpu->face_nodes;
}

/* How often the rest of a step calls it. */
static int prefetch_calls(const struct cpu *cpu)
{
    const int lines = DIMENSION * cpu->face_nodes;
    const int viscous = cpu->view.stresses.width ? lines / 2 : 0;
    const int volume = lines * (cpu->points == SHORT_LINE ? DIMENSION : 2 * (cpu->points - 1));
    return 2 * lines + volume + cpu->nodes / 2 + viscous;
}

/* Returns whether a plan pays. */
static bool start_plan(struct cpu *cpu)
{
    prefetch_clear(&cpu->work.prefetch);
    return sizeof(struct state) * cpu->nodes * cpu->batches >= CACHED_BYTES;
}

/* What the step after this one reads before its registers, but not for gradients. */
static void plan_next_step(struct cpu *cpu, int32_t step)
{
    const struct step_reads *list = &cpu->reads[step];
    plan_slots(cpu, cpu->schedule.steps[step + 1]);
    for (int i = 0; i < list->count; i++)
        plan_read(cpu, list->reads[FETCHES_LATE ? list->count - 1 - i : i]);
}

/* With FETCHES_LATE a step fetches only for the first batch of gradients that the next begins with. */
static void plan_ahead(struct cpu *cpu, int32_t step)
{
    const struct step_reads *list = &cpu->reads[step];
    if (!list->is_listed)
        list_reads(cpu, step);
    prefetch_routes(cpu, step);
    if (FETCHES_LATE)
        for (const struct read *read = list->reads; read < list->reads + list->count; read++)
            if (read->what == READS_FOR_GRADIENTS && awaits_stresses(cpu, read->batch)) {
                plan_for_gradients(cpu, read->batch);
                return;
            }
    plan_next_step(cpu, step);
}

/* Registers that are fetched last are still in the first-level cache for the update. */
static void plan_prefetch(struct cpu *cpu, int32_t step, bool uses_saved)
{
    const struct schedule_step *steps = cpu->schedule.steps;
    if (!start_plan(cpu) || !is_active(cpu, cpu->classes.elements, steps[step].batch * LANES))
        return;
    if (!FETCHES_LATE)
        plan_registers(cpu, steps[step].batch, uses_saved);
    if (step + 1 < cpu->batches && is_active(cpu, cpu->classes.elements, steps[step + 1].batch * LANES))
        plan_ahead(cpu, step);
    if (FETCHES_LATE)
        plan_registers(cpu, steps[step].batch, uses_saved);
    prefetch_spread(&cpu->work.prefetch, prefetch_calls(cpu) + cpu->viscous.pending_count * gradient_calls(cpu));
}

/* Each pending batch fetches for the following one, and the last for the `step` that they begin, unless that is 0. */
static inline void plan_gradients_prefetch(struct cpu *cpu, int32_t pending, int32_t step)
{
    if (!FETCHES_LATE || !start_plan(cpu))
        return;
    const struct viscous_data *viscous = &cpu->viscous;
    if (pending > 0) /* the first takes the place of a term that has just been read */
        plan_viscous_term(cpu, viscous->pending[pending]);
    plan_normal_fluxes(cpu, viscous->pending[pending], WHOLE_BATCH);
    if (pending + 1 < viscous->pending_count)
        plan_for_gradients(cpu, viscous->pending[pending + 1]);
    else if (step > 0)
        plan_next_step(cpu, step - 1);
    prefetch_spread(&cpu->work.prefetch, gradient_calls(cpu));
}

static void plan_traces(struct cpu *cpu, int32_t slot)
{
    const struct route *route = trace_routes(cpu, slot);
    for (const struct lane_group *group = route->groups; group < route->groups + route->count; group++)
        if (!is_buffered(*group))
            plan_nodes(cpu, states_of(cpu->view.state, group->batch), face_of(*group));
}

/* For the next batch of entropy-stable mortars, in either of their passes. */
static inline void plan_mortar_prefetch(struct cpu *cpu, int32_t mortar, bool for_fluxes)
{
    const int32_t next = mortar + LANES;
    const size_t bytes = cpu->face_nodes * sizeof(struct state);
    struct prefetch *plan = &cpu->work.prefetch;
    if (!start_plan(cpu) || next >= cpu->view.mortars || !needs_fluxes(cpu, large_slot(cpu, next)))
        return;
    plan_traces(cpu, large_slot(cpu, next));
    for (int child = 0; child < CHILDREN; child++) {
        const int32_t slot = small_slot(cpu, next, child);
        prefetch_add(plan, entry_of(cpu, cpu->view.traces, slot), bytes);
        prefetch_add(plan, entry_of(cpu, cpu->view.thermal_variables, slot), bytes);
        if (for_fluxes) {
            plan_traces(cpu, slot);
            prefetch_add(plan, fluxes_of(cpu, slot, false), bytes);
        }
    }
    prefetch_spread(plan, (for_fluxes ? CHILDREN : 1) * cpu->face_nodes);
}

/* The step's bounds read the batches in order. */
static void plan_bounds_prefetch(struct cpu *cpu, int32_t batch)
{
    if (!start_plan(cpu) || batch + 1 == cpu->batches)
        return;
    plan_nodes(cpu, states_of(cpu->view.state, batch + 1), WHOLE_BATCH);
    plan_shape(cpu, batch + 1);
    prefetch_spread(&cpu->work.prefetch, cpu->nodes);
}
