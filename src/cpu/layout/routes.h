/* Where the lanes of a batch of faces find their data. Most read the same nodes of a few batches, with a load for each.
 * The routes are worked out once for each mesh. */
#pragma once

#include "cpu/layout/view.h"

/* With `merging`, lanes that one load can serve share a group. */
static struct route group_lanes(const struct trace traces[LANES], bool merging)
{
    struct route route = {0};
    for (int lane = 0; lane < LANES; lane++) {
        const struct lane_group wanted = {
            .batch = (int32_t)((uint32_t)traces[lane].index / LANES),
            .table = (uint8_t)trace_table(traces[lane].face, traces[lane].orientation, 1),
        };
        struct lane_group *group = route.groups;
        while (group < route.groups + route.count &&
               !(merging && group->batch == wanted.batch && group->table == wanted.table))
            group++;
        if (group == route.groups + route.count)
            route.groups[route.count++] = wanted;
        group->lanes |= 1U << lane;
        route.picks[lane] = (uint8_t)((uint32_t)traces[lane].index % LANES);
    }
    return route;
}

/* Where lanes cannot pick, either one load serves all, or each has a group of its own. */
static struct route route_for(const struct trace traces[LANES])
{
    const struct route merged = group_lanes(traces, true);
    bool in_order = merged.count == 1;
    for (int lane = 0; lane < LANES; lane++)
        in_order &= merged.picks[lane] == lane;
    return PICKS_LANES || in_order ? merged : group_lanes(traces, false);
}

static struct route route_to_traces(const struct cpu *cpu, int32_t slot, bool right)
{
    struct trace traces[LANES];
    for (int lane = 0; lane < LANES; lane++)
        traces[lane] = right ? cpu->mesh->faces.list[slot + lane].right : cpu->mesh->faces.list[slot + lane].left;
    return route_for(traces);
}

static inline struct link link_in(const struct cpu *cpu, int32_t batch, int lane, int face)
{
    return cpu->mesh->faces.links[element_in(&cpu->view, batch, lane) * FACES + face];
}

/* Its batches count in cpu->fluxes. The marked lanes are on the right of their slots. */
static struct route route_to_fluxes(const struct cpu *cpu, int32_t batch, int face)
{
    struct trace traces[LANES];
    unsigned on_right = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const struct link link = link_in(cpu, batch, lane, face);
        const int32_t place = flux_place(cpu, link.slot, link.is_right);
        traces[lane] = (struct trace){place * LANES + link.slot % LANES, BUFFERED, link.orientation};
        on_right |= (unsigned)link.is_right << lane;
    }
    struct route route = route_for(traces);
    route.marked = (uint16_t)on_right;
    return route;
}

/* The marked lanes have a conforming neighbour. The others read their own face. */
static struct route route_to_neighbours(const struct cpu *cpu, int32_t batch, int face)
{
    const struct faces *faces = &cpu->mesh->faces;
    struct trace traces[LANES];
    unsigned conforming = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const struct link link = link_in(cpu, batch, lane, face);
        const bool conforms = link.slot < faces->first_buffered;
        traces[lane] = conforms ? trace_across(faces->list[link.slot], link)
                                : (struct trace){element_in(&cpu->view, batch, lane), (uint8_t)face};
        conforming |= (unsigned)conforms << lane;
    }
    struct route route = route_for(traces);
    route.marked = (uint16_t)conforming;
    return route;
}

/* To the buffer's entries of the lanes whose face has one of these slots, which it marks. The others read one of
 * theirs. */
static struct route route_to_entries(const struct cpu *cpu, int32_t batch, int face, struct range slots)
{
    struct link links[LANES];
    unsigned lanes = 0;
    for (int lane = 0; lane < LANES; lane++) {
        links[lane] = link_in(cpu, batch, lane, face);
        lanes |= (unsigned)(links[lane].slot >= slots.first && links[lane].slot < slots.first + slots.count) << lane;
    }
    if (!lanes)
        return (struct route){0};
    struct trace entries[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const struct link link = links[lanes >> lane & 1 ? lane : __builtin_ctz(lanes)];
        entries[lane] = (struct trace){link.slot + cpu->view.buffer_shift, BUFFERED, link.orientation};
    }
    struct route route = route_for(entries);
    route.marked = (uint16_t)lanes;
    return route;
}

static ashlar_status plan_routes_to_entries(struct cpu *cpu, int32_t first_slot, int32_t end, struct route **routes)
{
    if (first_slot == end)
        return ASHLAR_OK;
    TRY(ALLOCATE(&cpu->base.pool, *routes, FACES * cpu->batches));
    for (int32_t i = 0; i < FACES * cpu->batches; i++)
        (*routes)[i] = route_to_entries(cpu, i / FACES, i % FACES, (struct range){first_slot, end - first_slot});
    return ASHLAR_OK;
}

/* See cpu/mortars/stresses.h. The padding repeats the last mortar. */
static struct route route_to_large_stresses(const struct cpu *cpu, int32_t mortar)
{
    const struct faces *faces = &cpu->mesh->faces;
    struct trace traces[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t slot = faces->large.first + smaller(mortar + lane, faces->large.count - 1);
        const struct trace large = faces->list[slot].left;
        traces[lane] = large.face == BUFFERED ? large : (struct trace){slot + faces->buffer_shift, BUFFERED};
    }
    return route_for(traces);
}

static ashlar_status plan_viscous_routes(struct cpu *cpu)
{
    struct routes *routes = &cpu->routes;
    const int32_t mortar_batches = divide_up(cpu->mesh->faces.large.count, LANES);
    TRY(ALLOCATE(&cpu->base.pool, routes->neighbours, FACES * cpu->batches));
    TRY(ALLOCATE(&cpu->base.pool, routes->large_stresses, mortar_batches));
    for (int32_t i = 0; i < FACES * cpu->batches; i++)
        routes->neighbours[i] = route_to_neighbours(cpu, i / FACES, i % FACES);
    for (int32_t i = 0; i < mortar_batches; i++)
        routes->large_stresses[i] = route_to_large_stresses(cpu, i * LANES);
    TRY(plan_routes_to_entries(cpu, cpu->view.first_boundary, cpu->view.first_small, &routes->boundary_values));
    return plan_routes_to_entries(cpu, cpu->view.first_small, cpu->mesh->faces.slot_count, &routes->mortar_terms);
}

static ashlar_status plan_routes(struct cpu *cpu)
{
    struct routes *routes = &cpu->routes;
    const int32_t sides = 2 * (cpu->mesh->faces.slot_count / LANES);
    const int32_t faces = FACES * cpu->batches;
    TRY(ALLOCATE(&cpu->base.pool, routes->traces, sides));
    TRY(ALLOCATE(&cpu->base.pool, routes->fluxes, faces));
    for (int32_t i = 0; i < sides; i++)
        routes->traces[i] = route_to_traces(cpu, i / 2 * LANES, i % 2);
    for (int32_t i = 0; i < faces; i++)
        routes->fluxes[i] = route_to_fluxes(cpu, i / FACES, i % FACES);
    return cpu->config->equations->viscous ? plan_viscous_routes(cpu) : ASHLAR_OK;
}
