/* Collects face data from a different place for each lane. */
#pragma once

#include "cpu/layout.h"

#include <string.h>

/* Each lane's data at node 0, and its node for each node of the face that is being filled. */
struct lane_sources {
    const scalar *start[LANES];
    const int32_t *nodes[LANES];
};

/* Mostly the lanes read the same nodes of just two batches. Whole vectors are then loaded, and mixed. */
struct batch_pair {
    bool serves;
    const struct state *first, *second;
    const int32_t *nodes;
    real_bits picks;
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

POINTWISE struct batch_pair pair_for(const struct lane_sources *sources)
{
    struct batch_pair pair = {.serves = true, .nodes = sources->nodes[0]};
    scalar_bits picks[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const scalar_bits place = (uintptr_t)sources->start[lane] / sizeof(scalar) % LANES;
        const struct state *batch = (const struct state *)(sources->start[lane] - place);
        pair.first = lane == 0 ? batch : pair.first;
        pair.second = pair.second == pair.first || lane == 0 ? batch : pair.second;
        picks[lane] = batch == pair.first ? place : LANES + place;
        pair.serves &=
            (sources->nodes[lane] == pair.nodes) &
            (MIXES_LANES ? (batch == pair.first) | (batch == pair.second) : picks[lane] == (scalar_bits)lane);
    }
    memcpy(&pair.picks, picks, sizeof picks);
    return pair;
}

POINTWISE struct state mix_node_beyond(struct batch_pair pair, int node, ptrdiff_t states)
{
    const ptrdiff_t place = pair.nodes[node] + states;
    struct state u;
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = mix_lanes(pair.first[place].at[v], pair.second[place].at[v], pair.picks);
    return u;
}

POINTWISE struct state fetch_node(const struct lane_sources *sources, struct batch_pair pair, int node)
{
    return pair.serves ? mix_node_beyond(pair, node, 0) : gather_node(sources, node);
}

static void gather_face(const struct cpu *cpu, const struct lane_sources *sources, struct state *restrict result)
{
    const int count = cpu->face_nodes;
    const struct batch_pair pair = pair_for(sources);
    for (int node = 0; node < count; node++)
        result[node] = fetch_node(sources, pair, node);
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
