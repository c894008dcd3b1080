/* Collects face data from a different place for each lane. */
#pragma once

#include "cpu/layout.h"

/* Each lane's data at node 0, and its node for each node of the face that is being filled. */
struct lane_sources {
    const scalar *start[LANES];
    const int32_t *nodes[LANES];
};

static inline const scalar *lane_start(const struct state *batch, int32_t number)
{
    return (const scalar *)batch + (uint32_t)number % LANES;
}

static inline const int32_t *node_table(const struct cpu *cpu, int face, int orientation)
{
    return &cpu->mesh->trace_nodes[trace_table(face, orientation, cpu->face_nodes)];
}

static inline const scalar *trace_start(const struct cpu *cpu, struct layer layer, struct trace trace)
{
    return lane_start(trace.face == BUFFERED ? face_batch(cpu, layer.traces, trace.index)
                                             : element_batch(cpu, layer.nodal, (int32_t)((uint32_t)trace.index / LANES)),
                      trace.index);
}

POINTWISE struct state gather_node(const struct lane_sources *sources, int node)
{
    const scalar *from[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        from[lane] = sources->start[lane] + (ptrdiff_t)sources->nodes[lane][node] * NODE_STRIDE;
    struct state u;
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = gather_lanes(from, v * LANES);
    return u;
}

/* The left or the right traces of the batch that starts at `slot`. */
POINTWISE void find_traces(const struct cpu *cpu, struct layer layer, int32_t slot, bool right, struct lane_sources *sources)
{
    for (int lane = 0; lane < LANES; lane++) {
        const struct face *face = &cpu->mesh->faces.list[slot + lane];
        const struct trace trace = right ? face->right : face->left;
        sources->start[lane] = trace_start(cpu, layer, trace);
        sources->nodes[lane] = node_table(cpu, trace.face, trace.orientation);
    }
}

static void gather_traces(const struct cpu *cpu, struct layer layer, int32_t slot, bool right, struct state *restrict result)
{
    struct lane_sources sources;
    find_traces(cpu, layer, slot, right, &sources);
    for (int node = 0; node < cpu->face_nodes; node++)
        result[node] = gather_node(&sources, node);
}
