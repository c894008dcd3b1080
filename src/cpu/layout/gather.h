/* Collects face data from a different place for each lane. */
#pragma once

#include "cpu/layout/routes.h"

#include <string.h>

/* A route with its addresses: each group's batch, and its node for each node of the face that is being filled. */
struct lane_sources {
    int count, last_node;
    const struct route *route;
    real_bits picks;
    struct {
        const real *start;
        int width; /* of a node, where that may not be a state's */
        const int32_t *nodes;
        lane_choice lanes;
    } groups[LANES];
};

static inline const int32_t *node_table(const struct cpu *cpu, int face, int orientation)
{
    return &cpu->mesh->trace_nodes[trace_table(face, orientation, cpu->face_nodes)];
}

static inline int face_of(struct lane_group group) { return group.table / ORIENTATIONS; }
static inline bool is_buffered(struct lane_group group) { return face_of(group) == BUFFERED; }

POINTWISE void start_route(const struct cpu *cpu, const struct route *route, struct lane_sources *sources)
{
    sources->count = route->count;
    sources->last_node = cpu->face_nodes - 1;
    sources->route = route;
    sources->picks = picks_of(route->picks);
}

POINTWISE void follow_route(const struct cpu *cpu, struct layer layer, const struct route *route,
                            struct lane_sources *sources)
{
    start_route(cpu, route, sources);
    int i = 0;
    do {
        const struct lane_group group = route->groups[i];
        sources->groups[i].start = is_buffered(group) ? layer.traces[(size_t)group.batch * cpu->face_nodes].at
                                                      : layer.nodal[(size_t)group.batch * cpu->nodes].at;
        sources->groups[i].nodes = &cpu->mesh->trace_nodes[group.table * cpu->face_nodes];
        sources->groups[i].lanes = choice_of(group.lanes);
    } while (++i < route->count);
}

POINTWISE const real *node_in_group(bool are_states, const struct lane_sources *sources, int group, int node)
{
    const real *start = sources->groups[group].start;
    const int32_t *nodes = sources->groups[group].nodes;
    const ptrdiff_t width = are_states ? VARIABLES : sources->groups[group].width;
    if (LOOKS_AHEAD && are_states)
        prefetch_now(&start[nodes[smaller(node + 2, sources->last_node)] * width], sizeof(struct state));
    return &start[nodes[node] * width];
}

/* So many of a node's numbers, into a state's entries from `entry` on. */
POINTWISE struct state gather_entries(int entry, int count, const struct lane_sources *sources, int node)
{
    const bool are_states = count == VARIABLES;
    struct state u = zero_state();
    if (!PICKS_LANES && sources->count > 1) {
        const scalar *from[LANES];
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            from[lane] = (const scalar *)node_in_group(are_states, sources, lane, node) + sources->route->picks[lane];
        UNROLL
        for (int v = 0; v < count; v++)
            u.at[entry + v] = gather_lanes(from, v * LANES);
        return u;
    }
    const real *first = node_in_group(are_states, sources, 0, node);
    UNROLL
    for (int v = 0; v < count; v++)
        u.at[entry + v] = pick_lanes(sources->picks, &first[v]);
    for (int group = 1; group < sources->count; group++) {
        const real *from = node_in_group(are_states, sources, group, node);
        UNROLL
        for (int v = 0; v < count; v++)
            u.at[entry + v] = take_lanes(u.at[entry + v], sources->groups[group].lanes, sources->picks, &from[v]);
    }
    return u;
}

POINTWISE struct state gather_node(const struct lane_sources *sources, int node)
{
    return gather_entries(0, VARIABLES, sources, node);
}

/* The left or the right traces of the batch that starts at `slot`. */
POINTWISE void find_traces(const struct cpu *cpu, int32_t slot, bool right, struct lane_sources *sources)
{
    follow_route(cpu, solution_of(cpu), &trace_routes(cpu, slot)[right], sources);
}

static void gather_route(const struct cpu *cpu, struct layer layer, const struct route *route,
                         struct state *restrict result)
{
    struct lane_sources sources;
    follow_route(cpu, layer, route, &sources);
    const int count = cpu->face_nodes;
    for (int node = 0; node < count; node++)
        result[node] = gather_node(&sources, node);
}

static inline void gather_traces(const struct cpu *cpu, int32_t slot, bool right, struct state *result)
{
    gather_route(cpu, solution_of(cpu), &trace_routes(cpu, slot)[right], result);
}
