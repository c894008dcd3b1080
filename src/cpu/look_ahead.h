/* What the element pass will read next, to be fetched during its arithmetic. */
#pragma once

#include "cpu/tracer_faces.h"

/* In batches: most of an element's neighbours are nearer than this, and so are in the cache. */
enum { LOOK_AHEAD = 16, LOOK_BACK = 4 };

/* A state this small stays in the caches, and planning would cost more than it gains. */
enum { CACHED_BYTES = 1 << 21 };

/* A larger batch is read in bursts that are long enough for the hardware. */
enum { LARGEST_FETCHED_BATCH = 1 << 17 };

/* With a field, most of the second layer of the stresses is empty. */
enum { FETCHED_LAYERS = MAGNETIC_FIELD > 0 ? 1 : STRESS_LAYERS };

static struct range interface_slots(const struct cpu *cpu, int32_t i)
{
    return (struct range){cpu->schedule.interface_batches[i] * LANES, LANES};
}

enum { MOST_WANTED = 32 };

/* The faces of batches that are in the plan. */
struct wishes {
    struct prefetch *plan;
    int32_t batch; /* that the element pass is at */
    int count;
    int32_t keys[MOST_WANTED];
};

static inline bool is_new(struct wishes *wishes, int32_t batch, int face)
{
    const int32_t key = batch * FACES + face;
    for (int i = wishes->count - 1; i >= 0; i--)
        if (wishes->keys[i] == key)
            return false;
    if (wishes->count == MOST_WANTED)
        return false;
    wishes->keys[wishes->count++] = key;
    return true;
}

static inline bool is_far(const struct wishes *wishes, int32_t batch)
{
    return batch < wishes->batch - LOOK_BACK || batch >= wishes->batch + LOOK_AHEAD;
}

static void want_batch(const struct cpu *cpu, struct wishes *wishes, const struct state *batch)
{
    prefetch_add(wishes->plan, batch, cpu->nodes * sizeof *batch);
}

static void want_face(const struct cpu *cpu, struct wishes *wishes, const struct state *batch, int face)
{
    const int32_t *nodes = node_table(cpu, face, 0);
    const int run = face < 2 ? 1 : cpu->points;
    for (int node = 0; node < cpu->face_nodes; node += run)
        prefetch_add(wishes->plan, &batch[nodes[node]], run * sizeof *batch);
}

static void want_shape(const struct cpu *cpu, struct wishes *wishes, int32_t batch)
{
    if (!cpu->geometry.metrics)
        return;
    prefetch_add(wishes->plan, metrics_of(cpu, batch, 0), sizeof(struct metric) * DIMENSION * cpu->nodes);
    prefetch_add(wishes->plan, &cpu->geometry.inverse_jacobian[(size_t)batch * cpu->nodes], sizeof(real) * cpu->nodes);
}

/* Every stage takes the gradients of the batches in the same order, so the last stage shows which comes next. */
static inline void plan_gradient_prefetch(struct cpu *cpu, int32_t current, int units)
{
    const struct faces *faces = &cpu->mesh->faces;
    struct wishes *wishes = &(struct wishes){&cpu->work.gradient_prefetch, cpu->work.batch};
    const int32_t batch = cpu->viscous.next_batch[current];
    cpu->viscous.next_batch[cpu->viscous.last_batch] = current;
    cpu->viscous.last_batch = current;
    prefetch_clear(wishes->plan);
    if (is_far(wishes, batch))
        want_batch(cpu, wishes, element_batch(cpu, cpu->state, batch));
    want_shape(cpu, wishes, batch);
    for (int face = 0; face < FACES; face++)
        for (int lane = 0; lane < LANES; lane++) {
            const struct link link = link_in(cpu, batch, lane, face);
            if (link.slot >= faces->interfaces.count)
                continue;
            const struct trace other = trace_across(faces->list[link.slot], link);
            const int32_t theirs = other.index / LANES;
            if (theirs != batch && is_far(wishes, theirs) && is_new(wishes, theirs, other.face))
                want_face(cpu, wishes, element_batch(cpu, cpu->state, theirs), other.face);
        }
    prefetch_spread(wishes->plan, units);
}

/* A piece holds several nodes of a tracer. */
static void want_tracer_faces(const struct cpu *cpu, struct wishes *wishes, int32_t batch, int face)
{
    const int32_t *nodes = node_table(cpu, face, 0);
    const int run = face / 2 == 1 ? cpu->points : cpu->face_nodes;
    for (int k = 0; k < cpu->tracers.count; k++)
        for (int node = 0; node < cpu->face_nodes; node += run)
            prefetch_add(wishes->plan, &tracer_batch(cpu, cpu->tracers.values, k, batch)[nodes[node]],
                         (nodes[node + run - 1] - nodes[node] + 1) * sizeof(real));
}

static inline void want_trace(struct cpu *cpu, struct wishes *wishes, struct trace trace)
{
    const int32_t batch = trace.index / LANES;
    if (cpu->viscous.enabled && cpu->viscous.places[batch] < 0)
        return;
    if (batch != wishes->batch + 1 && (cpu->viscous.enabled || is_far(wishes, batch)) &&
        is_new(wishes, batch, trace.face)) {
        if (is_far(wishes, batch)) {
            want_face(cpu, wishes, element_batch(cpu, cpu->state, batch), trace.face);
            want_tracer_faces(cpu, wishes, batch, trace.face);
        }
        for (int i = 0; cpu->viscous.enabled && i < FETCHED_LAYERS; i++)
            want_face(cpu, wishes, layer_batch(cpu, cpu->viscous.stresses[i], batch), trace.face);
    }
}

static void want_for_step(struct cpu *cpu, struct wishes *wishes, struct schedule_step next)
{
    want_shape(cpu, wishes, next.batch);
    for (int i = 0; cpu->viscous.enabled && cpu->viscous.places[next.batch] >= 0 && i < FETCHED_LAYERS; i++)
        want_batch(cpu, wishes, layer_batch(cpu, cpu->viscous.stresses[i], next.batch));
    for (int32_t i = next.interfaces.first; i < next.interfaces.first + next.interfaces.count; i++) {
        const int32_t first = interface_slots(cpu, i).first;
        if (cpu->tracers.moving)
            prefetch_now(ledger_batch(cpu, first), (1 + cpu->tracers.count) * sizeof(real));
        for (int lane = 0; lane < LANES; lane++) {
            want_trace(cpu, wishes, cpu->mesh->faces.list[first + lane].left);
            want_trace(cpu, wishes, cpu->mesh->faces.list[first + lane].right);
        }
    }
}

static void plan_prefetch(struct cpu *cpu, int32_t step, bool saves)
{
    const struct schedule_step *steps = cpu->schedule.steps;
    struct wishes *wishes = &(struct wishes){&cpu->work.prefetch, steps[step].batch};
    cpu->work.batch = steps[step].batch;
    prefetch_clear(&cpu->work.prefetch);
    const size_t batch_bytes = sizeof(struct state) * cpu->nodes;
    if (batch_bytes * cpu->batches < CACHED_BYTES || batch_bytes > LARGEST_FETCHED_BATCH)
        return;
    want_batch(cpu, wishes, element_batch(cpu, cpu->increment, steps[step].batch));
    if (saves)
        want_batch(cpu, wishes, element_batch(cpu, cpu->saved, steps[step].batch));
    if (step + LOOK_AHEAD < cpu->batches)
        want_batch(cpu, wishes, element_batch(cpu, cpu->state, steps[step + LOOK_AHEAD].batch));
    for (int k = 0; k < cpu->tracers.count; k++) {
        const size_t bytes = cpu->nodes * sizeof(real);
        const int32_t ahead = steps[smaller(step + LOOK_AHEAD, cpu->batches - 1)].batch;
        prefetch_add(wishes->plan, tracer_batch(cpu, cpu->tracers.increments, k, steps[step].batch), bytes);
        if (cpu->tracers.starts)
            prefetch_add(wishes->plan, tracer_batch(cpu, cpu->tracers.saved, k, steps[step].batch), bytes);
        prefetch_add(wishes->plan, tracer_batch(cpu, cpu->tracers.values, k, ahead), bytes);
    }
    if (step + 1 < cpu->batches)
        want_for_step(cpu, wishes, steps[step + 1]);
    /* Each line gives two turns in the volume term, one at its face and one in the lift. Two points give one, and
     * four nodes of a tracer. */
    prefetch_spread(&cpu->work.prefetch,
                    4 * DIMENSION * cpu->face_nodes + cpu->nodes / 2 + cpu->tracers.count * cpu->nodes / 4);
}
