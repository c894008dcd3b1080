/* What each step of the schedule reads of the batches of elements. It is listed once for a mesh. */
#pragma once

#include "cpu/layout/gather.h"

/* What so many earlier steps have fetched is still in the cache. */
enum { REMEMBERED_STEPS = DIMENSION == 2 ? 12 : 0 };

static bool awaits_stresses(const struct cpu *cpu, int32_t batch)
{
    return cpu->view.stresses.width && cpu->viscous.places[batch] < 0;
}

/* Unless it is in the cache by then. A full list ignores the rest. In 2D a face is much of its batch. */
static void list_read(const struct cpu *cpu, int32_t step, struct read read)
{
    if (DIMENSION == 2 && read.what != READS_TRACERS)
        read.face = WHOLE_BATCH;
    if (read.batch == cpu->schedule.steps[step].batch)
        return;
    struct step_reads *own = &cpu->reads[step];
    for (const struct step_reads *list = own - smaller(step, REMEMBERED_STEPS); list <= own; list++)
        for (const struct read *other = list->reads; other < list->reads + list->count; other++)
            if (other->batch == read.batch && other->what == read.what &&
                (other->face == read.face || other->face == WHOLE_BATCH))
                return;
    if (own->count < MAX_READS)
        own->reads[own->count++] = read;
}

static void list_batch(const struct cpu *cpu, int32_t step, int32_t batch)
{
    list_read(cpu, step, (struct read){batch, READS_STATE, WHOLE_BATCH});
    list_read(cpu, step, (struct read){batch, READS_SHAPE, WHOLE_BATCH});
}

static void list_for_gradients(const struct cpu *cpu, int32_t step, int32_t batch)
{
    list_read(cpu, step, (struct read){batch, READS_FOR_GRADIENTS, WHOLE_BATCH});
    if (FETCHES_LATE)
        return;
    const struct route *routes = &cpu->routes.neighbours[batch * FACES];
    list_batch(cpu, step, batch);
    for (const struct route *route = routes; route < routes + FACES; route++)
        for (const struct lane_group *group = route->groups; group < route->groups + route->count; group++)
            if (!is_buffered(*group))
                list_read(cpu, step, (struct read){group->batch, READS_STATE, face_of(*group)});
}

static void list_interfaces(const struct cpu *cpu, int32_t step, int32_t slot)
{
    const struct route *routes = trace_routes(cpu, slot);
    for (const struct route *route = routes; route < routes + 2; route++)
        for (const struct lane_group *group = route->groups; group < route->groups + route->count; group++) {
            if (is_buffered(*group))
                continue;
            if (awaits_stresses(cpu, group->batch)) {
                list_for_gradients(cpu, step, group->batch);
            } else {
                list_read(cpu, step, (struct read){group->batch, READS_STATE, face_of(*group)});
                if (cpu->view.stresses.width)
                    list_read(cpu, step, (struct read){group->batch, READS_NORMAL_FLUXES, face_of(*group)});
            }
            if (cpu->view.tracers.width)
                list_read(cpu, step, (struct read){group->batch, READS_TRACERS, face_of(*group)});
        }
}

/* What the next step reads of the batches of elements. Every full stage on a mesh would find the same. */
static void list_reads(const struct cpu *cpu, int32_t step)
{
    const struct schedule_step next = cpu->schedule.steps[step + 1];
    if (!awaits_stresses(cpu, next.batch))
        list_batch(cpu, step, next.batch);
    for (int32_t i = next.interfaces.first; i < next.interfaces.first + next.interfaces.count; i++)
        list_interfaces(cpu, step, interface_slot(cpu, i));
    cpu->reads[step].is_listed = true;
}
