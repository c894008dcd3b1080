/* What the kernels of one instance see. Arrays are [item][variable][node], so a warp reads consecutive nodes. */
#pragma once

#include "cuda/prelude.cuh"

#include "physics/family.h"
#include "physics/pointwise.h"

enum { FACES = 2 * DIMENSION, CHILDREN = 1 << (DIMENSION - 1) };

/* Blocks per multiprocessor, for the launch bounds. Two blocks of 256 threads leave each thread 128 registers, which
 * fluxes need. Kernels that only move data hide their latency better with four. */
constexpr int FLUX_BLOCKS = 2;
constexpr int COPY_BLOCKS = 4;

using reals = device_span<real>;

/* Numbers that are not negative order like their bits, so an integer maximum serves, in any order. */
using real_bits = std::conditional_t<SINGLE_PRECISION, unsigned, unsigned long long>;

/* What a step tells the host: the rates, whether an element failed, the limiter's actions, and whether it added. */
enum { FOUND_FAILURE = RATE_COUNT, FOUND_ACTIONS, FOUND_ADDITIONS, FINDINGS };
enum { ADDED = 1, OVERDRAWN };

/* Something with a state's worth of numbers at each node, and its trace buffer. */
struct layer {
    reals nodal, traces;
};

struct device_operators {
    reals weak, split, to_half, from_half;
    reals weights, node_weights, inverse_weights, to_modes, to_subcells, subcell_edges;
    real lift; /* 1/w at a face */
};

/* Some faces that do not conform: one boundary section's, or the small faces of one child. */
struct face_group {
    range slots;
    bool on_mortars;
    boundary_rule rule;
};

struct device_faces {
    device_span<face_group> groups; /* the boundaries come first */
    int on_boundaries, in_groups;
    device_span<face> list;
    device_span<struct link> links;
    device_span<int32_t> trace_nodes;
    reals normals;                   /* [slot][DIMENSION + 1][1 or face node] */
    reals left_fluxes, right_fluxes; /* the same memory, for conservative equations */
    int first_buffered, buffer_shift;
    int flux;
};

struct device_mortars {
    int count, first_small, small_stride, first_large;
    bool large_is_buffered; /* a kernel has left what mortars interpolate in the large slots' own entries */
};

/* For shocks and adaptation; empty if the case has no use for them. */
struct device_shocks {
    device_span<element_values> values, halo_values;
    device_span<int32_t> first_adjacent, adjacent;
    device_span<int> mode_groups;                       /* empty unless the roughness is needed */
    device_span<int> flagged_mortars, flagged_elements; /* for their limiters; empty without them */
    device_span<int> blending,
        blending_counts; /* the elements whose alpha is above 0; stages count in the two places in turn */
    reals alphas, subcells;
    reals additions; /* [mass, energy][element] */
    floors limits;
};

struct device_mesh {
    int points, nodes, face_nodes;
    int elements;
    bool cartesian;

    reals state, increment, traces;
    reals source;    /* the rates from formulas, gravity and viscosity; empty if there are none */
    reals saved;     /* the state at the start of the step */
    reals potential; /* [element][node], with gravity */
    device_span<int> failures;
    device_span<real_bits> findings;

    /* [element][DIMENSION + 1]: the areas and 1/J if Cartesian. Otherwise [element][DIMENSION^2 + 1][node]: Ja, 1/J. */
    reals shapes;
    device_operators operators;
    device_faces faces;
    device_mortars mortars;
    device_shocks shocks;
};

DEVICE size_t value_index(int item, int nodes, int variable, int node)
{
    return (static_cast<size_t>(item) * VARIABLES + variable) * nodes + node;
}

DEVICE struct state load_state(reals from, int item, int nodes, int node)
{
    struct state u;
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = from[value_index(item, nodes, v, node)];
    return u;
}

DEVICE void store_state(reals to, int item, int nodes, int node, struct state u)
{
    for (int v = 0; v < VARIABLES; v++)
        to[value_index(item, nodes, v, node)] = u.at[v];
}

/* The mesh, for kernels that are to take a layer for the solution. */
inline device_mesh view_of(device_mesh mesh, layer data)
{
    mesh.state = data.nodal;
    mesh.traces = data.traces;
    return mesh;
}

/* A slot's entry in something that is shaped like the trace buffer. */
DEVICE struct state load_entry(const device_mesh &mesh, reals buffer, int slot, int node)
{
    return load_state(buffer, slot + mesh.faces.buffer_shift, mesh.face_nodes, node);
}

DEVICE void store_entry(const device_mesh &mesh, reals buffer, int slot, int node, struct state u)
{
    store_state(buffer, slot + mesh.faces.buffer_shift, mesh.face_nodes, node, u);
}

DEVICE int small_slot(const device_mesh &mesh, int mortar, int child)
{
    return mesh.mortars.first_small + child * mesh.mortars.small_stride + mortar;
}

DEVICE real trace_value(const device_mesh &mesh, layer data, trace from, int variable, int node)
{
    const int own = mesh.faces.trace_nodes[trace_table(from.face, from.orientation, mesh.face_nodes) + node];
    const bool buffered = from.face == BUFFERED;
    const reals values = buffered ? data.traces : data.nodal;
    return values[value_index(from.index, buffered ? mesh.face_nodes : mesh.nodes, variable, own)];
}

DEVICE struct state load_trace(const device_mesh &mesh, layer data, trace from, int node)
{
    struct state u;
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = trace_value(mesh, data, from, v, node);
    return u;
}

DEVICE struct state load_trace(const device_mesh &mesh, trace from, int node)
{
    return load_trace(mesh, {mesh.state, mesh.traces}, from, node);
}

DEVICE struct vector metric_at(const device_mesh &mesh, int nodes, int element, int direction, int node)
{
    const size_t first = static_cast<size_t>(element) * (DIMENSION * DIMENSION + 1) + direction * DIMENSION;
    struct vector metric = zero_vector();
    for (int m = 0; m < DIMENSION; m++)
        metric.at[m] = mesh.shapes[(first + m) * nodes + node];
    return metric;
}

DEVICE real cell_area(const device_mesh &mesh, int element, int direction)
{
    return mesh.shapes[static_cast<size_t>(element) * (DIMENSION + 1) + direction];
}

DEVICE real inverse_jacobian(const device_mesh &mesh, bool cartesian, int nodes, int element, int node)
{
    const size_t next = static_cast<size_t>(element) + 1;
    return mesh
        .shapes[cartesian ? next * (DIMENSION + 1) - 1 : (next * (DIMENSION * DIMENSION + 1) - 1) * nodes + node];
}

/* Ja, on either kind of mesh. */
DEVICE struct vector any_metric(const device_mesh &mesh, int element, int direction, int node)
{
    if (!mesh.cartesian)
        return metric_at(mesh, mesh.nodes, element, direction, node);
    struct vector metric = zero_vector();
    UNROLL
    for (int m = 0; m < DIMENSION; m++)
        metric.at[m] = m == direction ? cell_area(mesh, element, direction) : R(0);
    return metric;
}

/* Calls visit(direction, the entry of a 1D operator, the other node) for every node on the lines through a node. */
template <class Visit>
DEVICE void each_line_node(const device_mesh &mesh, int node, Visit visit)
{
    KEEP_ROLLED
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= mesh.points) {
        const int i = node / stride % mesh.points;
        KEEP_ROLLED
        for (int j = 0; j < mesh.points; j++)
            visit(direction, i * mesh.points + j, node + (j - i) * stride);
    }
}

DEVICE real potential_at(const device_mesh &mesh, int element, int node)
{
    return mesh.potential.size ? mesh.potential[static_cast<size_t>(element) * mesh.nodes + node] : R(0);
}

DEVICE real alpha_at(const device_mesh &mesh, int element)
{
    return mesh.shocks.alphas.size ? mesh.shocks.alphas[element] : R(0);
}

/* Sets a node's source to a term over J, or adds that to it. */
DEVICE void add_rate(const device_mesh &mesh, int element, int node, bool adding, struct state term)
{
    store_state(mesh.source, element, mesh.nodes, node,
                state_add(adding ? load_state(mesh.source, element, mesh.nodes, node) : zero_state(),
                          inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, node), term));
}

/* An element keeps the first stage in which it failed. */
DEVICE void note_failure(const device_mesh &mesh, int element, int stage)
{
    atomicCAS(&mesh.failures[element], 0, stage);
}
