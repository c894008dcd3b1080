#include "cpu/layout/schedule.h"

#include "base/numbers.h"

struct planner {
    const struct mesh *mesh;
    struct schedule *schedule;
    int lanes, lane_bits; /* a shift costs far less than a division */
    int32_t *readers;     /* for each batch of interfaces: the links that have yet to read it */
    bool *is_due;         /* for each batch of slots: it is still to be listed */
    int32_t *free_places;
    int32_t free_count, computed;
};

static struct range links_of(const struct planner *planner, int32_t batch)
{
    const int faces = 2 * planner->mesh->dimension;
    const int32_t first = batch * planner->lanes;
    return (struct range){first * faces, smaller(planner->lanes, planner->mesh->elements - first) * faces};
}

static enum group group_of_batch(const struct config *config, const struct planner *planner, int32_t batch)
{
    const int32_t end = smaller((batch + 1) * planner->lanes, planner->mesh->elements);
    for (int32_t element = batch * planner->lanes; element < end; element++)
        if (group_of(config, planner->mesh, element) == GROUP_OUTER)
            return GROUP_OUTER;
    return GROUP_INNER;
}

static struct schedule_step plan_step(struct planner *planner, int32_t batch)
{
    struct schedule *schedule = planner->schedule;
    const struct faces *faces = &planner->mesh->faces;
    const struct range links = links_of(planner, batch);
    const int32_t first = planner->computed;
    for (int32_t i = links.first; i < links.first + links.count; i++) {
        const int32_t needed = faces->links[i].slot >> planner->lane_bits;
        if (!planner->is_due[needed])
            continue;
        planner->is_due[needed] = false;
        if (schedule->flux_places[needed] < 0)
            schedule->flux_places[needed] =
                planner->free_count > 0 ? planner->free_places[--planner->free_count] : schedule->place_count++;
        schedule->interface_batches[planner->computed++] = needed;
    }
    for (int32_t i = links.first; i < links.first + links.count; i++) {
        const int32_t slot = faces->links[i].slot;
        if (slot < faces->interfaces.count && --planner->readers[slot >> planner->lane_bits] == 0)
            planner->free_places[planner->free_count++] = schedule->flux_places[slot >> planner->lane_bits];
    }
    return (struct schedule_step){batch, {first, planner->computed - first}};
}

ashlar_status schedule_create(struct pool *pool, const struct config *config, const struct mesh *mesh, int lanes,
                              struct schedule *schedule)
{
    SCRATCH(scratch);
    struct planner *planner = &(struct planner){
        .mesh = mesh, .schedule = schedule, .lanes = lanes, .lane_bits = __builtin_ctz((unsigned)lanes)};
    const struct faces *faces = &mesh->faces;
    const int32_t batches = divide_up(mesh->elements, lanes);
    const int32_t interface_batches = faces->halo_interfaces.first / lanes;
    TRY(ALLOCATE(pool, schedule->steps, batches));
    TRY(ALLOCATE(pool, schedule->interface_batches, faces->small[0].first / lanes));
    TRY(ALLOCATE(pool, schedule->flux_places, faces->slot_count / lanes));
    TRY(ALLOCATE(scratch, planner->readers, interface_batches));
    TRY(ALLOCATE(scratch, planner->free_places, interface_batches));
    TRY(ALLOCATE(scratch, planner->is_due, faces->slot_count / lanes));
    for (int32_t i = 0; i < faces->slot_count / lanes; i++) {
        const bool is_boundary = i * lanes >= faces->first_buffered && i * lanes < faces->small[0].first;
        planner->is_due[i] = i < interface_batches || (is_boundary && config->equations->viscous);
        schedule->flux_places[i] = i < interface_batches ? -1 : schedule->place_count++;
    }
    for (int32_t slot = 0; slot < faces->interfaces.count; slot += lanes)
        planner->readers[slot / lanes] = 2 * smaller(lanes, faces->interfaces.count - slot);

    int32_t count = 0;
    for (enum group group = 0; group < GROUPS; group++) {
        const int32_t first = count;
        for (int32_t batch = 0; batch < batches; batch++)
            if (group_of_batch(config, planner, batch) == group)
                schedule->steps[count++] = plan_step(planner, batch);
        schedule->groups[group] = (struct range){first, count - first};
    }
    return ASHLAR_OK;
}
