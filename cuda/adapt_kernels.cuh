/* The device's part in adapting the mesh: indicators, and the state on the new elements. The states stay on the device.
 * A thread does a whole element or family, with the CPU's code; rebuilding the mesh on the host takes far longer. */
#pragma once

#include "cuda/layout.cuh"

/* The formula kernel has left the variable in the increment, which is free between steps. */
KERNEL(COPY_BLOCKS) indicate(const GRID_CONSTANT device_mesh mesh, measure which, bool loehner, reals result)
{
    for (const int element : GRID_STRIDE(x, mesh.elements))
        result[element] = which != MEASURE_VARIABLE
                              ? mesh.shocks.values[element].roughness[which]
                              : indicator_of(loehner, DIMENSION, mesh.points,
                                             mesh.increment.run(value_index(element, mesh.nodes, 0, 0), mesh.nodes));
}

struct remap_task {
    device_span<move> moves;
    reals jacobians, remapped;
    bool limited;
};

KERNEL(COPY_BLOCKS) keep_elements(const GRID_CONSTANT device_mesh mesh, remap_task task)
{
    for (const int i : GRID_STRIDE(y, static_cast<int>(task.moves.size)))
        for (const int node : GRID_STRIDE(x, task.moves[i].kind == MOVE_KEEP ? mesh.nodes : 0))
            store_state(task.remapped, task.moves[i].to, mesh.nodes, node,
                        load_state(mesh.state, task.moves[i].from, mesh.nodes, node));
}

KERNEL(1) transfer_families(const GRID_CONSTANT device_mesh mesh, constants c, remap_task task)
{
    const size_t size = value_index(1, mesh.nodes, 0, 0);
    const size_t jacobians = static_cast<size_t>(FAMILY_SIZE + 1) * mesh.nodes;
    for (const int i : GRID_STRIDE(x, static_cast<int>(task.moves.size))) {
        const move next = task.moves[i];
        const bool merges = next.kind == MOVE_MERGE;
        if (next.kind == MOVE_KEEP)
            continue;
        real *from = mesh.state.run(next.from * size, merges ? FAMILY_SIZE * size : size);
        if (merges) { /* which overwrites the children, and a pass that fails later goes back to them */
            real *copy = mesh.increment.run(next.from * size, FAMILY_SIZE * size);
            for (size_t k = 0; k < FAMILY_SIZE * size; k++)
                copy[k] = from[k];
            from = copy;
        }
        real *to = task.remapped.run(next.to * size, merges ? size : FAMILY_SIZE * size);
        const family members = {
            mesh.points,
            VARIABLES,
            (merges ? mesh.operators.from_half : mesh.operators.to_half).run(0, mesh.operators.to_half.size),
            mesh.operators.node_weights.run(0, mesh.nodes),
            mesh.cartesian ? nullptr : task.jacobians.run(next.family * jacobians, jacobians),
            task.limited,
            mesh.shocks.limits,
            merges ? to : from,
            merges ? from : to,
        };
        if (merges)
            merge_family(c, &members);
        else
            split_family(c, &members);
    }
}
