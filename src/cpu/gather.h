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
                                             : layer_batch(cpu, layer, (int32_t)((uint32_t)trace.index / LANES)),
                      trace.index);
}

POINTWISE struct state gather_node_beyond(const struct lane_sources *sources, int node, ptrdiff_t offset)
{
    const scalar *from[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        from[lane] = sources->start[lane] + offset + (ptrdiff_t)sources->nodes[lane][node] * NODE_STRIDE;
    struct state u;
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = gather_lanes(from, v * LANES);
    return u;
}

POINTWISE struct state gather_node(const struct lane_sources *sources, int node)
{
    return gather_node_beyond(sources, node, 0);
}

/* Whether the lanes' data lie side by side, as a whole batch. Plain loads then do. */
POINTWISE bool are_in_step(const struct lane_sources *sources)
{
    bool in_step = (uintptr_t)sources->start[0] % VECTOR_BYTES == 0;
    for (int lane = 1; lane < LANES; lane++)
        in_step &= sources->start[lane] == sources->start[0] + lane && sources->nodes[lane] == sources->nodes[0];
    return in_step;
}

POINTWISE const struct state *node_in_step(const struct lane_sources *sources, int node)
{
    return (const struct state *)sources->start[0] + sources->nodes[0][node];
}

static void gather_face(const struct cpu *cpu, const struct lane_sources *sources, struct state *restrict result)
{
    const int count = cpu->face_nodes;
    if (are_in_step(sources))
        for (int node = 0; node < count; node++)
            result[node] = *node_in_step(sources, node);
    else
        for (int node = 0; node < count; node++)
            result[node] = gather_node(sources, node);
}

/* The left or the right traces of the batch that starts at `slot`. */
POINTWISE void find_traces(const struct cpu *cpu, struct layer layer, int32_t slot, bool right,
                           struct lane_sources *sources)
{
    for (int lane = 0; lane < LANES; lane++) {
        const struct face *face = &cpu->mesh->faces.list[slot + lane];
        const struct trace trace = right ? face->right : face->left;
        sources->start[lane] = trace_start(cpu, layer, trace);
        sources->nodes[lane] = node_table(cpu, trace.face, trace.orientation);
    }
}

static void gather_traces(const struct cpu *cpu, struct layer layer, int32_t slot, bool right,
                          struct state *restrict result)
{
    struct lane_sources sources;
    find_traces(cpu, layer, slot, right, &sources);
    gather_face(cpu, &sources, result);
}
