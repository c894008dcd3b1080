/* Kernels over faces: x is the face's node and y the face. */
#pragma once

#include "cuda/layout.cuh"

struct face_normal {
    struct normal unit;
    real area;
};

DEVICE face_normal normal_at(const device_mesh &mesh, int slot, int node)
{
    const int count = mesh.cartesian ? 1 : mesh.face_nodes;
    const size_t first = static_cast<size_t>(slot) * (DIMENSION + 1) * count + (mesh.cartesian ? 0 : node);
    struct vector unit = zero_vector();
    for (int m = 0; m < DIMENSION; m++)
        unit.at[m] = mesh.normals[first + m * count];
    return {normal_of(unit), mesh.normals[first + DIMENSION * count]};
}

DEVICE void compute_face_node(const device_mesh &mesh, constants c, int slot, int node)
{
    const face sides = mesh.faces[slot];
    const face_normal n = normal_at(mesh, slot, node);
    const struct face_flux result = face_flux(mesh.surface_flux, c, load_trace(mesh, sides.left, node),
                                              load_trace(mesh, sides.right, node), n.unit, n.area);
    store_state(mesh.left_fluxes, slot, mesh.face_nodes, node, result.left);
    if (FLUX_SIDES > 1)
        store_state(mesh.right_fluxes, slot, mesh.face_nodes, node, result.right);
}

KERNEL(FLUX_BLOCKS) face_fluxes(const GRID_CONSTANT device_mesh mesh, constants c, range slots)
{
    for (const int i : GRID_STRIDE(y, slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes))
            compute_face_node(mesh, c, slots.first + i, node);
}

/* Sets a wall's flux or, where the equations mirror the state, the outer state for face_fluxes. */
KERNEL(FLUX_BLOCKS) slip_walls(const GRID_CONSTANT device_mesh mesh, constants c, range slots)
{
#if HAS_WALL_FLUX || HAS_MIRROR_WALL
    for (const int i : GRID_STRIDE(y, slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const int slot = slots.first + i;
            const struct state inner = load_trace(mesh, mesh.faces[slot].left, node);
            const face_normal n = normal_at(mesh, slot, node);
#if HAS_WALL_FLUX
            store_state(mesh.left_fluxes, slot, mesh.face_nodes, node,
                        state_scale(n.area, wall_flux(c, point_of(c, inner), n.unit)));
#else
            store_entry(mesh, mesh.traces, slot, node, mirror_state(inner, n.unit));
#endif
        }
#endif
}

/* With a pressure, the trace buffer holds a state that has it. The outer state takes its place. */
KERNEL(FLUX_BLOCKS) outflows(const GRID_CONSTANT device_mesh mesh, constants c, range slots, bool has_pressure)
{
    for (const int i : GRID_STRIDE(y, slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const int slot = slots.first + i;
            const struct state given = has_pressure ? load_entry(mesh, mesh.traces, slot, node) : zero_state();
            store_entry(mesh, mesh.traces, slot, node,
                        outflow_state(c, load_trace(mesh, mesh.faces[slot].left, node), has_pressure, given,
                                      normal_at(mesh, slot, node).unit));
        }
}

/* Converts the boundary states that the formula kernel left in the trace buffer. */
KERNEL(FLUX_BLOCKS) outer_states_to_conserved(const GRID_CONSTANT device_mesh mesh, constants c, range slots)
{
    for (const int i : GRID_STRIDE(y, slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const struct state primitives = load_entry(mesh, mesh.traces, slots.first + i, node);
            store_entry(mesh, mesh.traces, slots.first + i, node, conserved_of(point_of_primitives(c, primitives)));
        }
}
