/* The element pass. A row of a block holds one element's points in shared memory, and a thread owns a node. It
 * evaluates all two-point fluxes of that node, so each is evaluated twice, but needs neither atomics nor a barrier.
 *     du/dt = source - (volume term + sum over faces of F* / w) / J */
#pragma once

#include "cuda/layout.cuh"

/* An odd number of reals keeps consecutive nodes in different banks. */
union shared_point {
    struct point point;
    real padded[sizeof(struct point) / sizeof(real) | 1];
};

struct device_stage {
    int number;
    stage_weights weights;
};

/* A node's place on its line in one direction. */
struct line_place {
    int direction, i, stride;
};

/* With POINTS 0 the degree is a run-time value. */
template <int FLUX, bool CARTESIAN, int POINTS>
struct element_work {
    const device_mesh &mesh;
    constants c;
    device_span<shared_point> shared;
    int element;

    DEVICE int points() const { return POINTS ? POINTS : mesh.points; }
    DEVICE int face_nodes() const { return DIMENSION == 2 ? points() : points() * points(); }
    DEVICE int nodes() const { return face_nodes() * points(); }

    DEVICE line_place line_through(int node, int direction) const
    {
        const int stride = direction == 0 ? 1 : direction == 1 ? points() : points() * points();
        return {direction, node / stride % points(), stride};
    }

    DEVICE real area(line_place line) const { return CARTESIAN ? cell_area(mesh, element, line.direction) : R(1); }

    DEVICE struct normal normal_between(int direction, int a, int b) const
    {
        if (CARTESIAN)
            return unit_normal(direction);
        const struct vector first = metric_at(mesh, nodes(), element, direction, a);
        return normal_of(a == b ? first : vector_mean(first, metric_at(mesh, nodes(), element, direction, b)));
    }

    /* Calls visit(weight, other point, normal) for the other nodes of a line. Counting on from the node itself skips
     * it without a branch. */
    template <class Visit>
    DEVICE void each_partner(int node, line_place line, Visit visit) const
    {
        KEEP_ROLLED
        for (int offset = 1; offset < points(); offset++) {
            const int j = line.i + offset - (line.i + offset < points() ? 0 : points());
            const int other = node + (j - line.i) * line.stride;
            visit(area(line) * mesh.operators.split[line.i * points() + j], shared[other].point,
                  normal_between(line.direction, node, other));
        }
    }

    DEVICE struct state add_line(struct state sum, int node, line_place line) const
    {
        if constexpr (FLUX == WEAK_FORM) {
            KEEP_ROLLED
            for (int j = 0; j < points(); j++) {
                const int other = node + (j - line.i) * line.stride;
                sum = state_add(sum, area(line) * mesh.operators.weak[line.i * points() + j],
                                physical_flux(c, shared[other].point, normal_between(line.direction, other, other)));
            }
        } else {
            const struct point own = shared[node].point;
            each_partner(node, line, [&](real weight, const struct point &other, struct normal n) {
                sum = state_add(sum, weight,
                                volume_flux_given_means(FLUX, c, own, other, means_for_flux(FLUX, c, own, other), n));
            });
        }
        return sum;
    }

    /* These have loops of their own, because together with the fluxes they would spill registers. */
    DEVICE struct state add_couplings(struct state sum, int node) const
    {
        coupling couplings = no_coupling();
        UNROLL
        for (int direction = 0; direction < DIMENSION; direction++)
            each_partner(node, line_through(node, direction),
                         [&](real weight, const struct point &other, struct normal n) {
                             couplings = add_coupling(couplings, weight, shared[node].point, other, n);
                         });
        return with_coupling(sum, shared[node].point, couplings);
    }

    DEVICE struct state add_face(struct state sum, int node, line_place line) const
    {
        if (line.i != 0 && line.i != points() - 1)
            return sum;
        const struct link to = mesh.faces.links[element * FACES + 2 * line.direction + (line.i != 0)];
        const int own = node % line.stride + node / (line.stride * points()) * line.stride;
        const int in_slot = mesh.faces.trace_nodes[trace_table(BUFFERED, to.orientation, face_nodes()) + own];
        return state_add(
            sum, to.is_right ? -mesh.operators.lift : mesh.operators.lift,
            load_state(to.is_right ? mesh.faces.right_fluxes : mesh.faces.left_fluxes, to.slot, face_nodes(), in_slot));
    }

    DEVICE void update(int node, stage_weights weights) const
    {
        struct state residual = zero_state();
        UNROLL
        for (int direction = 0; direction < DIMENSION; direction++)
            residual = add_line(residual, node, line_through(node, direction));
        if (HAS_NONCONSERVATIVE_TERMS)
            residual = add_couplings(residual, node);
        const real alpha = alpha_at(mesh, element);
        if (alpha > R(0))
            residual = state_add(state_scale(R(1) - alpha, residual), alpha,
                                 load_state(mesh.shocks.subcells, element, nodes(), node));
        UNROLL
        for (int direction = 0; direction < DIMENSION; direction++)
            residual = add_face(residual, node, line_through(node, direction));

        struct state change =
            state_scale(-weights.step * inverse_jacobian(mesh, CARTESIAN, nodes(), element, node), residual);
        if (mesh.source.size)
            change = state_add(change, weights.step, load_state(mesh.source, element, nodes(), node));
        const struct state u = load_state(mesh.state, element, nodes(), node);
        if (weights.saves)
            store_state(mesh.saved, element, nodes(), node, u);
        const registers after = after_stage(
            weights, {u, reads_register(weights) ? load_state(mesh.increment, element, nodes(), node) : zero_state()},
            with_cleaning_decay(c, change, weights.step, u));
        if (writes_register(weights))
            store_state(mesh.increment, element, nodes(), node, after.k);
        if (weights.advances)
            store_state(mesh.state, element, nodes(), node, after.u);
        if (weights.advances && mesh.shocks.flagged_elements.size &&
            may_need_limiting(c, mesh.shocks.limits, after.u, primitives_of(shared[0].point).at[0]))
            atomicMax(&mesh.shocks.flagged_elements[element], 1);
    }
};

/* With curved metrics too, MHD in double precision needs more than 128 registers. It gets them, in smaller blocks. */
template <bool CARTESIAN>
constexpr bool IS_CROWDED = !CARTESIAN && VARIABLES * sizeof(real) > 64;
constexpr int CROWDED_THREADS = 128;

template <int FLUX, bool CARTESIAN, int POINTS>
KERNEL(IS_CROWDED<CARTESIAN> ? 1 : FLUX_BLOCKS)
update_elements(const GRID_CONSTANT device_mesh mesh, constants c, device_stage stage)
{
    for (const int element : rows_in_step(mesh.elements)) {
        const element_work<FLUX, CARTESIAN, POINTS> work = {mesh, c, shared_row<shared_point>(mesh.nodes), element};
        const int nodes = element < mesh.elements ? work.nodes() : 0;
        for (const int node : along_row(nodes)) {
            const struct point q = point_for_flux(FLUX, c, load_state(mesh.state, element, work.nodes(), node));
            work.shared[node].point = q;
            if (!is_physical(q))
                note_failure(mesh, element, stage.number);
        }
        __syncthreads();
        for (const int node : along_row(nodes))
            work.update(node, stage.weights);
        __syncthreads();
    }
}

using element_function = void (*)(device_mesh, constants, device_stage);

/* Degree 3 is the common one. Each further degree would add a third to the time of the build. */
template <int FLUX>
element_function element_kernel_for(const device_mesh &mesh)
{
    if (mesh.points == 4)
        return mesh.cartesian ? update_elements<FLUX, true, 4> : update_elements<FLUX, false, 4>;
    return mesh.cartesian ? update_elements<FLUX, true, 0> : update_elements<FLUX, false, 0>;
}

inline element_function element_kernel_for(const device_mesh &mesh, int flux)
{
#define ELEMENT_KERNEL_CASE(name, needs_logarithms) \
    if (flux == FLUX_##name)                        \
        return element_kernel_for<FLUX_##name>(mesh);
    VOLUME_FLUXES(ELEMENT_KERNEL_CASE)
    return element_kernel_for<WEAK_FORM>(mesh);
}

/* For a formula that uses the state. */
KERNEL(FLUX_BLOCKS) write_primitives(const GRID_CONSTANT device_mesh mesh, constants c, reals values)
{
    for (const int element : GRID_STRIDE(y, mesh.elements))
        for (const int node : GRID_STRIDE(x, mesh.nodes))
            store_state(values, element, mesh.nodes, node,
                        primitives_of(point_of(c, load_state(mesh.state, element, mesh.nodes, node))));
}
