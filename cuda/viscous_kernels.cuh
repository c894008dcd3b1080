/* The viscous terms, which reach the element kernel through its source.
 *
 * An element reads its conforming neighbours itself. For the other faces, which are few, face_terms[j] holds the face's
 * values times component j of its normal. Once the gradients are known, face_terms[0] holds those faces' viscous
 * fluxes.
 *
 *     J grad q = sum over directions of weak (Ja q) + sum over faces of {q} n area / w */
#pragma once

#include "cuda/face_kernels.cuh"

struct device_viscosity {
    layer stresses[STRESS_LAYERS];
    reals face_terms[DIMENSION]; /* shaped like the trace buffer */
};

/* Some faces that do not conform: one boundary section's, or the small faces of one child. */
struct stored_faces {
    range slots;
    bool on_mortars;
    boundary_rule boundary;
};

DEVICE struct state diffused_trace(const device_mesh &mesh, constants c, trace from, int node)
{
    return diffused_of(c, load_trace(mesh, from, node));
}

DEVICE viscous_flux stress_trace(const device_mesh &mesh, const device_viscosity &viscosity, trace from, int node)
{
    return {{load_trace(mesh, viscosity.stresses[0], from, node), load_trace(mesh, viscosity.stresses[1], from, node)}};
}

/* The stresses' buffer is free until they are interpolated themselves. */
KERNEL(FLUX_BLOCKS)
diffuse_large_faces(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity,
                    stored_faces task)
{
    for (const int i : GRID_STRIDE(y, task.slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes))
            store_entry(mesh, viscosity.stresses[0].traces, task.slots.first + i, node,
                        diffused_trace(mesh, c, mesh.faces.list[task.slots.first + i].left, node));
}

/* A small face that concerns other ranks only has its outer entry on both sides, and nothing reads its result. */
DEVICE bool is_unused(const device_mesh &mesh, int slot)
{
    const face sides = mesh.faces.list[slot];
    return sides.left.face == BUFFERED && sides.left.index == sides.right.index;
}

/* How far a boundary's node reaches into its element. */
DEVICE real depth_at(const device_mesh &mesh, int slot, int node, real area)
{
    const trace own = mesh.faces.list[slot].left;
    return R(1) / (mesh.operators.lift * area *
                   inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, own.index, node_of_trace(mesh, own, node)));
}

KERNEL(FLUX_BLOCKS)
set_face_terms(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity,
               stored_faces task)
{
    for (const int i : GRID_STRIDE(y, task.slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const int slot = task.slots.first + i;
            const face_normal n = normal_at(mesh, slot, node);
            const struct state inner =
                is_unused(mesh, slot) ? zero_state() : diffused_trace(mesh, c, mesh.faces.list[slot].left, node);
            const struct state values =
                task.on_mortars ? state_mean(inner, load_entry(mesh, viscosity.stresses[0].traces, slot, node))
                                : boundary_values(c, task.boundary, inner, given_state(mesh, task.boundary, slot, node),
                                                  n.unit, depth_at(mesh, slot, node, n.area));
            UNROLL
            for (int j = 0; j < DIMENSION; j++)
                store_entry(mesh, viscosity.face_terms[j], slot, node,
                            state_scale(n.area * n.unit.direction.at[j], values));
        }
}

KERNEL(FLUX_BLOCKS)
viscous_face_fluxes(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity,
                    stored_faces task)
{
    for (const int i : GRID_STRIDE(y, task.slots.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const int slot = task.slots.first + i;
            const face sides = mesh.faces.list[slot];
            const face_normal n = normal_at(mesh, slot, node);
            const struct state inner = viscous_flux_along(stress_trace(mesh, viscosity, sides.left, node), n.unit);
            const struct state flux =
                task.on_mortars
                    ? state_mean(inner, viscous_flux_along(stress_trace(mesh, viscosity, sides.right, node), n.unit))
                    : boundary_viscous_flux(c, task.boundary, inner, diffused_trace(mesh, c, sides.left, node),
                                            given_state(mesh, task.boundary, slot, node), n.unit);
            store_entry(mesh, viscosity.face_terms[0], slot, node, state_scale(n.area, flux));
        }
}

/* For each face that a node lies on, calls conforming(outward Ja times the lift, the trace across, the face's node) or
 * stored(the signed lift, the slot, its node). */
template <class Conforming, class Stored>
DEVICE void each_face_at(const device_mesh &mesh, int element, int node, Conforming conforming, Stored stored)
{
    KEEP_ROLLED
    for (int direction = 0, stride = 1; direction < DIMENSION; direction++, stride *= mesh.points) {
        const int i = node / stride % mesh.points;
        if (i != 0 && i != mesh.points - 1)
            continue;
        const struct link to = mesh.faces.links[element * FACES + 2 * direction + (i != 0)];
        const int own = node % stride + node / (stride * mesh.points) * stride;
        if (to.slot < mesh.faces.first_buffered)
            conforming(
                scale(i ? mesh.operators.lift : -mesh.operators.lift, any_metric(mesh, element, direction, node)),
                trace_across(mesh.faces.list[to.slot], to), own);
        else
            stored(to.is_right ? -mesh.operators.lift : mesh.operators.lift, to.slot,
                   mesh.faces.trace_nodes[trace_table(BUFFERED, to.orientation, mesh.face_nodes) + own]);
    }
}

DEVICE void set_stresses(const device_mesh &mesh, constants c, const device_viscosity &viscosity, reals diffused,
                         int element, int node)
{
    const struct state own = load_state(diffused, 0, mesh.nodes, node);
    gradient sum = {};
    const auto add_values = [&](struct vector weights, struct state values) {
        UNROLL
        for (int j = 0; j < DIMENSION; j++)
            add_to_diffused(&sum.along[j], weights.at[j], values);
    };
    each_line_node(mesh, node, [&](int direction, int entry, int at) {
        add_values(scale(mesh.operators.weak[entry], any_metric(mesh, element, direction, at)),
                   load_state(diffused, 0, mesh.nodes, at));
    });
    each_face_at(
        mesh, element, node,
        [&](struct vector normal, trace across, int at) {
            add_values(normal, state_mean(own, diffused_trace(mesh, c, across, at)));
        },
        [&](real lift, int slot, int at) {
            UNROLL
            for (int j = 0; j < DIMENSION; j++)
                add_to_diffused(&sum.along[j], lift, load_entry(mesh, viscosity.face_terms[j], slot, at));
        });
    UNROLL
    for (int j = 0; j < DIMENSION; j++)
        sum.along[j] = state_scale(inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, node), sum.along[j]);
    const viscous_flux flux = viscous_flux_of(c, own, sum);
    UNROLL
    for (int i = 0; i < STRESS_LAYERS; i++)
        store_state(viscosity.stresses[i].nodal, element, mesh.nodes, node, flux.layers[i]);
}

/* A row's shared memory holds its element's diffused values. */
KERNEL(FLUX_BLOCKS)
stresses(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity)
{
    const reals diffused = shared_row<real>(VARIABLES * mesh.nodes);
    for (const int element : rows_in_step(mesh.elements)) {
        const int nodes = element < mesh.elements ? mesh.nodes : 0;
        for (const int node : along_row(nodes))
            store_state(diffused, 0, nodes, node, diffused_of(c, load_state(mesh.state, element, nodes, node)));
        __syncthreads();
        for (const int node : along_row(nodes))
            set_stresses(mesh, c, viscosity, diffused, element, node);
        __syncthreads();
    }
}

KERNEL(FLUX_BLOCKS)
viscous_rates(const GRID_CONSTANT device_mesh mesh, const GRID_CONSTANT device_viscosity viscosity, bool adding)
{
    for (const int element : GRID_STRIDE(y, mesh.elements))
        for (const int node : GRID_STRIDE(x, mesh.nodes)) {
            const auto flux_at = [&](int at, struct vector normal) {
                return viscous_flux_along({{load_state(viscosity.stresses[0].nodal, element, mesh.nodes, at),
                                            load_state(viscosity.stresses[1].nodal, element, mesh.nodes, at)}},
                                          normal_of(normal));
            };
            struct state sum = zero_state();
            each_line_node(mesh, node, [&](int direction, int entry, int at) {
                add_to_diffused(&sum, mesh.operators.weak[entry],
                                flux_at(at, any_metric(mesh, element, direction, at)));
            });
            each_face_at(
                mesh, element, node,
                [&](struct vector normal, trace across, int at) {
                    add_to_diffused(&sum, R(0.5), flux_at(node, normal));
                    add_to_diffused(&sum, R(0.5),
                                    viscous_flux_along(stress_trace(mesh, viscosity, across, at), normal_of(normal)));
                },
                [&](real lift, int slot, int at) {
                    add_to_diffused(&sum, lift, load_entry(mesh, viscosity.face_terms[0], slot, at));
                });
            add_rate(mesh, element, node, adding, sum);
        }
}
