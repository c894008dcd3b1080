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
diffuse_large_faces(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity)
{
    for (const int i : GRID_STRIDE(y, mesh.mortars.count))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes))
            store_entry(mesh, viscosity.stresses[0].traces, mesh.mortars.first_large + i, node,
                        diffused_trace(mesh, c, mesh.faces.list[mesh.mortars.first_large + i].left, node));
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
set_face_terms(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity)
{
    for (const int i : GRID_STRIDE(y, mesh.faces.in_groups))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const auto [slot, group] = face_in_groups(mesh, i);
            const face_normal n = normal_at(mesh, slot, node);
            const struct state inner =
                is_unused(mesh, slot) ? zero_state() : diffused_trace(mesh, c, mesh.faces.list[slot].left, node);
            const struct state values =
                group.on_mortars ? state_mean(inner, load_entry(mesh, viscosity.stresses[0].traces, slot, node))
                                 : boundary_values(c, group.rule, inner, given_state(mesh, group.rule, slot, node),
                                                   n.unit, depth_at(mesh, slot, node, n.area));
            UNROLL
            for (int j = 0; j < DIMENSION; j++)
                store_entry(mesh, viscosity.face_terms[j], slot, node,
                            state_scale(n.area * n.unit.direction.at[j], values));
        }
}

KERNEL(FLUX_BLOCKS)
viscous_face_fluxes(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity)
{
    for (const int i : GRID_STRIDE(y, mesh.faces.in_groups))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const auto [slot, group] = face_in_groups(mesh, i);
            const face sides = mesh.faces.list[slot];
            const face_normal n = normal_at(mesh, slot, node);
            const struct state inner = viscous_flux_along(stress_trace(mesh, viscosity, sides.left, node), n.unit);
            const struct state flux =
                group.on_mortars
                    ? state_mean(inner, viscous_flux_along(stress_trace(mesh, viscosity, sides.right, node), n.unit))
                    : boundary_viscous_flux(c, group.rule, inner, diffused_trace(mesh, c, sides.left, node),
                                            given_state(mesh, group.rule, slot, node), n.unit);
            store_entry(mesh, viscosity.face_terms[0], slot, node, state_scale(n.area, flux));
        }
}

/* What a row's shared memory holds at each node: the diffused values, or their flux along each Ja. */
enum { DIFFUSED = VARIABLES - FIRST_DIFFUSED, SHARED_FLUXES = DIMENSION * int{DIFFUSED} };

/* With POINTS 0 the degree and the kind of mesh are run-time values. */
template <int POINTS, bool CARTESIAN>
struct viscous_work {
    const device_mesh &mesh;
    constants c;
    const device_viscosity &viscosity;
    reals shared;
    int element;

    DEVICE int points() const { return POINTS ? POINTS : mesh.points; }
    DEVICE int face_nodes() const { return DIMENSION == 2 ? points() : points() * points(); }
    DEVICE int nodes() const { return face_nodes() * points(); }
    DEVICE int stride(int direction) const
    {
        return direction == 0 ? 1 : direction == 1 ? points() : points() * points();
    }
    DEVICE bool cartesian() const { return POINTS ? CARTESIAN : mesh.cartesian; }

    /* Ja is area(direction) times this. */
    DEVICE struct normal metric(int direction, int node) const
    {
        return cartesian() ? unit_normal(direction) : normal_of(metric_at(mesh, nodes(), element, direction, node));
    }

    DEVICE real area(int direction) const { return cartesian() ? cell_area(mesh, element, direction) : R(1); }

    DEVICE void share(int part, int node, struct state values) const
    {
        UNROLL
        for (int v = 0; v < DIFFUSED; v++)
            shared[(part * DIFFUSED + v) * nodes() + node] = values.at[FIRST_DIFFUSED + v];
    }

    DEVICE struct state shared_at(int part, int node) const
    {
        struct state values = zero_state();
        UNROLL
        for (int v = 0; v < DIFFUSED; v++)
            values.at[FIRST_DIFFUSED + v] = shared[(part * DIFFUSED + v) * nodes() + node];
        return values;
    }

    /* Calls inside(weight, node) for each node of a line. At an end of it, it also calls conforming(the outward lift,
     * the trace across, the face's node) or stored(the signed lift, the slot, its node). */
    template <class Inside, class Conforming, class Stored>
    DEVICE void along_line(int node, int direction, Inside inside, Conforming conforming, Stored stored) const
    {
        const int step = stride(direction);
        const int i = node / step % points();
        UNROLL_BY_FOUR
        for (int j = 0; j < points(); j++)
            inside(mesh.operators.weak[i * points() + j], node + (j - i) * step);
        if (i != 0 && i != points() - 1)
            return;
        const struct link to = mesh.faces.links[element * FACES + 2 * direction + (i != 0)];
        const int own = node % step + node / (step * points()) * step;
        if (to.slot < mesh.faces.first_buffered)
            conforming(i ? mesh.operators.lift : -mesh.operators.lift, trace_across(mesh.faces.list[to.slot], to), own);
        else
            stored(to.is_right ? -mesh.operators.lift : mesh.operators.lift, to.slot,
                   mesh.faces.trace_nodes[trace_table(BUFFERED, to.orientation, face_nodes()) + own]);
    }

    DEVICE void set_stresses(int node) const
    {
        gradient sum = {};
        UNROLL
        for (int k = 0; k < DIMENSION; k++) {
            const auto add_values = [&](real weight, int at, struct state values) {
                const struct normal n = metric(k, at);
                UNROLL
                for (int j = 0; j < DIMENSION; j++)
                    if (!cartesian() || j == k)
                        add_to_diffused(&sum.along[j], weight * (cartesian() ? area(k) : n.direction.at[j]), values);
            };
            along_line(
                node, k, [&](real weight, int at) { add_values(weight, at, shared_at(0, at)); },
                [&](real lift, trace across, int at) {
                    add_values(lift, node, state_mean(shared_at(0, node), diffused_trace(mesh, c, across, at)));
                },
                [&](real lift, int slot, int at) {
                    UNROLL
                    for (int j = 0; j < DIMENSION; j++)
                        add_to_diffused(&sum.along[j], lift, load_entry(mesh, viscosity.face_terms[j], slot, at));
                });
        }
        UNROLL
        for (int j = 0; j < DIMENSION; j++)
            sum.along[j] = state_scale(inverse_jacobian(mesh, cartesian(), nodes(), element, node), sum.along[j]);
        const viscous_flux flux = viscous_flux_of(c, shared_at(0, node), sum);
        UNROLL
        for (int i = 0; i < STRESS_LAYERS; i++)
            store_state(viscosity.stresses[i].nodal, element, nodes(), node, flux.layers[i]);
    }

    DEVICE struct state flux_along(viscous_flux flux, int direction, int node) const
    {
        return state_scale(area(direction), viscous_flux_along(flux, metric(direction, node)));
    }

    DEVICE void share_fluxes(int node) const
    {
        const viscous_flux flux = {{load_state(viscosity.stresses[0].nodal, element, nodes(), node),
                                    load_state(viscosity.stresses[1].nodal, element, nodes(), node)}};
        UNROLL
        for (int k = 0; k < DIMENSION; k++)
            share(k, node, flux_along(flux, k, node));
    }

    DEVICE struct state divergence(int node) const
    {
        struct state sum = zero_state();
        UNROLL
        for (int k = 0; k < DIMENSION; k++)
            along_line(
                node, k, [&](real weight, int at) { add_to_diffused(&sum, weight, shared_at(k, at)); },
                [&](real lift, trace across, int at) {
                    add_to_diffused(
                        &sum, lift,
                        state_mean(shared_at(k, node), flux_along(stress_trace(mesh, viscosity, across, at), k, node)));
                },
                [&](real lift, int slot, int at) {
                    add_to_diffused(&sum, lift, load_entry(mesh, viscosity.face_terms[0], slot, at));
                });
        return sum;
    }
};

template <int POINTS, bool CARTESIAN>
KERNEL(FLUX_BLOCKS)
stresses(const GRID_CONSTANT device_mesh mesh, constants c, const GRID_CONSTANT device_viscosity viscosity)
{
    for (const int element : rows_in_step(mesh.elements)) {
        const viscous_work<POINTS, CARTESIAN> work = {mesh, c, viscosity, shared_row<real>(DIFFUSED * mesh.nodes),
                                                      element};
        const int nodes = element < mesh.elements ? work.nodes() : 0;
        for (const int node : along_row(nodes))
            work.share(0, node, diffused_of(c, load_state(mesh.state, element, work.nodes(), node)));
        __syncthreads();
        for (const int node : along_row(nodes))
            work.set_stresses(node);
        __syncthreads();
    }
}

template <int POINTS, bool CARTESIAN>
KERNEL(FLUX_BLOCKS)
viscous_rates(const GRID_CONSTANT device_mesh mesh, const GRID_CONSTANT device_viscosity viscosity, bool adding)
{
    for (const int element : rows_in_step(mesh.elements)) {
        const viscous_work<POINTS, CARTESIAN> work = {
            mesh, {}, viscosity, shared_row<real>(SHARED_FLUXES * mesh.nodes), element};
        const int nodes = element < mesh.elements ? work.nodes() : 0;
        for (const int node : along_row(nodes))
            work.share_fluxes(node);
        __syncthreads();
        for (const int node : along_row(nodes))
            add_rate(mesh, element, node, adding, work.divergence(node));
        __syncthreads();
    }
}
