/* Where each batch keeps its viscous results, from the first face that needs them to its own update. They take the
 * place of spent ones, so few places come into use. */
#pragma once

#include "cpu/layout/classes.h"
#include "cpu/layout/gather.h"

/* Gives a place to each batch that these traces read, unless it has one. */
static void request_stresses(struct cpu *cpu, struct range slots)
{
    struct viscous_data *viscous = &cpu->viscous;
    const struct route *routes = trace_routes(cpu, slots.first);
    for (const struct route *route = routes; route < routes + divide_up(slots.count, LANES) * 2; route++)
        for (const struct lane_group *group = route->groups; group < route->groups + route->count; group++)
            if (!is_buffered(*group) && viscous->places[group->batch] < 0) {
                viscous->places[group->batch] = viscous->free_places[--viscous->free_count];
                if (is_reached(cpu, cpu->classes.elements, group->batch * LANES)) /* or only idle lanes read them */
                    viscous->pending[viscous->pending_count++] = group->batch;
            }
}

static void request_for_halo_and_mortars(struct cpu *cpu)
{
    request_stresses(cpu, cpu->mesh->faces.halo_interfaces);
    request_stresses(cpu, (struct range){cpu->view.first_small, cpu->mesh->faces.slot_count - cpu->view.first_small});
}

static void request_for_step(struct cpu *cpu, int32_t step)
{
    const struct range batches = cpu->schedule.steps[step].interfaces;
    for (int32_t i = batches.first; i < batches.first + batches.count; i++)
        if (needs_fluxes(cpu, interface_slot(cpu, i)))
            request_stresses(cpu, (struct range){interface_slot(cpu, i), LANES});
}

static void release_stresses(struct cpu *cpu, int32_t batch)
{
    if (cpu->viscous.places[batch] < 0)
        return;
    cpu->viscous.free_places[cpu->viscous.free_count++] = cpu->viscous.places[batch];
    cpu->viscous.places[batch] = -1;
}

/* A rehearsal of a stage counts the places. A stage with idle batches needs no more. */
static ashlar_status allocate_viscous_places(struct cpu *cpu)
{
    struct pool *pool = &cpu->base.pool;
    struct viscous_data *viscous = &cpu->viscous;
    TRY(ALLOCATE(pool, viscous->places, cpu->batches));
    TRY(ALLOCATE(pool, viscous->free_places, cpu->batches));
    TRY(ALLOCATE(pool, viscous->pending, cpu->batches));
    for (; viscous->free_count < cpu->batches; viscous->free_count++) {
        viscous->places[viscous->free_count] = -1;
        viscous->free_places[viscous->free_count] = cpu->batches - 1 - viscous->free_count;
    }
    int32_t count = 0;
    request_for_halo_and_mortars(cpu);
    for (int32_t step = 0; step < cpu->batches; step++) {
        request_for_step(cpu, step);
        count = larger(count, cpu->batches - viscous->free_count);
        release_stresses(cpu, cpu->schedule.steps[step].batch);
    }
    viscous->pending_count = 0;
    return ALLOCATE(pool, viscous->results, (size_t)count * viscous_results_size(cpu));
}
