/* The device's part in adapting the mesh: indicators, and the state on the new elements. The states stay on the device.
 */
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
    device_span<move> moves, families; /* the second are the moves that split or merge */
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

/* `source` is shaped like the state. */
DEVICE family family_of(const device_mesh &mesh, const remap_task &task, move next, reals source)
{
    const bool merges = next.kind == MOVE_MERGE;
    const size_t size = value_index(1, mesh.nodes, 0, 0);
    const size_t jacobians = static_cast<size_t>(FAMILY_SIZE + 1) * mesh.nodes;
    real *from = source.shared_run(next.from * size, merges ? FAMILY_SIZE * size : size);
    real *to = task.remapped.shared_run(next.to * size, merges ? size : FAMILY_SIZE * size);
    return {
        merges,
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
}

/* A block does a family. A merge works on a copy in the increment, since a pass that fails later goes back to the
 * children. */
KERNEL(1) transfer_families(const GRID_CONSTANT device_mesh mesh, constants c, remap_task task)
{
    for (const int i : rows_in_step(static_cast<int>(task.families.size))) {
        const move next = task.families[i];
        const bool merges = next.kind == MOVE_MERGE;
        const reals children = merges ? mesh.increment : task.remapped;
        const int first_child = merges ? next.from : next.to;
        const family members = family_of(mesh, task, next, merges ? mesh.increment : mesh.state);
        for (const int part : along_row(FAMILY_SIZE * VARIABLES)) {
            const size_t first = value_index(first_child, mesh.nodes, part, 0);
            real *values = children.run(first, mesh.nodes);
            for (int node = 0; merges && node < mesh.nodes; node++)
                values[node] = mesh.state[first + node];
            transfer_child(&members, part % VARIABLES, part / VARIABLES);
        }
        __syncthreads();
        for (const int v : along_row(VARIABLES)) {
            const family before = family_of(mesh, task, next, mesh.state);
            children.runs(value_index(first_child, mesh.nodes, v, 0), mesh.nodes, FAMILY_SIZE,
                          value_index(1, mesh.nodes, 0, 0));
            task.remapped.run(value_index(next.to, mesh.nodes, v, 0), mesh.nodes);
            finish_component(&members, v, mean_to_keep(&before, v));
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            task.remapped.run(value_index(next.to, mesh.nodes, 0, 0),
                              value_index(merges ? 1 : int{FAMILY_SIZE}, mesh.nodes, 0, 0));
            limit_family(c, &members);
        }
    }
}
