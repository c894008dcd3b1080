/* The kernels that only runs with shocks launch: the limiter and the subcells' finite volumes. Where the limiter has to
 * act, which is rare, one thread does it with the code that the CPU uses.
 *     volume term_i = (1 - alpha) DG_i + alpha (F*_(i + 1/2) - F*_(i - 1/2)) / w_i */
#pragma once

#include "cuda/face_kernels.cuh"
#include "cuda/roughness.cuh"

/* `index` is as in faces.adjacent. */
DEVICE const element_values &values_at(const device_mesh &mesh, int index)
{
    return index >= 0 ? mesh.shocks.values[index] : mesh.shocks.halo_values[~index];
}

DEVICE node_set nodes_of_element(const device_mesh &mesh, int element)
{
    return {mesh.state.run(value_index(element, mesh.nodes, 0, 0), VARIABLES * mesh.nodes),
            1,
            mesh.nodes,
            0,
            1,
            mesh.nodes};
}

DEVICE const real *inverse_jacobians_of(const device_mesh &mesh, int element)
{
    const size_t end = (static_cast<size_t>(element) + 1) * (DIMENSION * DIMENSION + 1) * mesh.nodes;
    return mesh.cartesian ? nullptr : mesh.shapes.run(end - mesh.nodes, mesh.nodes);
}

DEVICE struct state mean_over_element(const device_mesh &mesh, int element, node_set values)
{
    return mean_of_elements(values, mesh.operators.node_weights.run(0, mesh.nodes), inverse_jacobians_of(mesh, element),
                            true);
}

DEVICE struct state mean_of_element(const device_mesh &mesh, int element)
{
    return mean_over_element(mesh, element, nodes_of_element(mesh, element));
}

DEVICE real volume_of(const device_mesh &mesh, int element)
{
    return volume_of_element(mesh.nodes, mesh.operators.node_weights.run(0, mesh.nodes),
                             inverse_jacobians_of(mesh, element),
                             inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, 0));
}

DEVICE void limit_and_tally(const device_mesh &mesh, constants c, int element, node_set states, real lasting)
{
    const additions added =
        limit_element(c, mesh.shocks.limits, true, mean_over_element(mesh, element, states), states);
    atomicAdd(&mesh.findings[FOUND_ACTIONS], real_bits{added.acted});
    if (added.mass == R(0) && added.energy == R(0) && !added.overdrawn)
        return;
    const real volume = volume_of(mesh, element);
    mesh.shocks.additions[element] += lasting * volume * added.mass;
    mesh.shocks.additions[static_cast<size_t>(mesh.elements) + element] += lasting * volume * added.energy;
    atomicMax(&mesh.findings[FOUND_ADDITIONS], static_cast<real_bits>(added.overdrawn ? OVERDRAWN : ADDED));
}

/* For blocks of one row, with a mark in shared memory for each thread. Each thread asks is_chosen(element) of one
 * element, and then all call work(element) for those. Chosen elements come in clusters, so blocks take them in turns.
 */
template <class Choose, class Work>
DEVICE void for_chosen_elements(const device_mesh &mesh, reals marks, Choose is_chosen, Work work)
{
    const int blocks = static_cast<int>(gridDim.y);
    const int threads = static_cast<int>(blockDim.x);
    for (int first = static_cast<int>(blockIdx.y); first < mesh.elements; first += blocks * threads) {
        const int own = first + static_cast<int>(threadIdx.x) * blocks;
        marks[threadIdx.x] = own < mesh.elements && is_chosen(own) ? R(1) : R(0);
        __syncthreads();
        for (int i = 0, element = first; i < threads && element < mesh.elements; i++, element += blocks)
            if (marks[i] > R(0))
                work(element);
        __syncthreads();
    }
}

/* Shared memory holds the marks, the shock variable and the state. */
constexpr int LIMITER_SHARED_PER_NODE = 2 + VARIABLES;

KERNEL(1) limit_elements(const GRID_CONSTANT device_mesh mesh, constants c, real lasting)
{
    const int nodes = mesh.nodes;
    const reals shared = shared_row<real>(LIMITER_SHARED_PER_NODE * nodes);
    const reals values = shared.part(nodes, nodes);
    const reals states = shared.part(2 * nodes, VARIABLES * nodes);
    const auto is_flagged = [&](int element) {
        const bool flagged = mesh.shocks.flagged_elements[element];
        if (flagged)
            mesh.shocks.flagged_elements[element] = 0;
        return flagged;
    };
    for_chosen_elements(mesh, shared, is_flagged, [&](int element) {
        for (const int node : along_row(nodes))
            store_state(states, 0, nodes, node, load_state(mesh.state, element, nodes, node));
        __syncthreads();
        if (threadIdx.x == 0)
            limit_and_tally(mesh, c, element, {states.run(0, states.size), 1, nodes, 0, 1, nodes}, lasting);
        __syncthreads();
        for (const int node : along_row(nodes)) {
            const struct state u = load_state(states, 0, nodes, node);
            store_state(mesh.state, element, nodes, node, u);
            values[node] = shock_variable(c, u);
        }
        if (mesh.shocks.alphas.size)
            roughness_work<0>{{mesh, element}, values}.measure(c, mesh.state);
    });
}

/* For a state that no stage or survey has seen. */
KERNEL(FLUX_BLOCKS) measure_elements(const GRID_CONSTANT device_mesh mesh, constants c)
{
    const reals values = shared_row<real>(mesh.nodes);
    for (const int element : rows_in_step(mesh.elements)) {
        for (const int node : along_row(element < mesh.elements ? mesh.nodes : 0))
            values[node] = shock_variable(c, load_state(mesh.state, element, mesh.nodes, node));
        roughness_work<0>{{mesh, element}, values}.measure(c, mesh.state);
        __syncthreads();
    }
}

/* Only the limiter of a mortar reads a mean: that of its large element. */
KERNEL(1) pack_values(const GRID_CONSTANT device_mesh mesh, device_span<trace> sent, device_span<element_values> packed)
{
    for (const int i : GRID_STRIDE(x, static_cast<int>(sent.size))) {
        const trace from = sent[i];
        const bool is_large = mesh.faces.links[from.index * FACES + from.face].slot >= mesh.mortars.first_large;
        const struct state mean_state = is_large ? mean_of_element(mesh, from.index) : zero_state();
        packed[i] = mesh.shocks.values[from.index];
        for (int v = 0; v < VARIABLES; v++)
            packed[i].mean[v] = mean_state.at[v];
    }
}

DEVICE bool set_alpha(const device_mesh &mesh, blend_rule rule, int watched, int element)
{
    real roughest = R(0);
    UNROLL_BY_FOUR
    for (int i = mesh.shocks.first_adjacent[element]; i < mesh.shocks.first_adjacent[element + 1]; i++)
        roughest = real_max(roughest, values_at(mesh, mesh.shocks.adjacent[i]).roughness[watched]);
    const real alpha = alpha_of(rule, mesh.shocks.values[element].roughness[watched], roughest);
    mesh.shocks.alphas[element] = alpha;
    return alpha > R(0);
}

/* The normal between the nodes i and i + 1 of the line that starts at `start`. */
DEVICE face_normal subcell_normal(const device_mesh &mesh, int element, int direction, int start, int stride, int i)
{
    struct vector normal = zero_vector();
    for (int m = 0; m < DIMENSION; m++)
        normal.at[m] = m == direction ? R(1) : R(0);
    if (mesh.cartesian)
        return {normal_of(normal), cell_area(mesh, element, direction)};
    normal = zero_vector();
    for (int j = 0; j < mesh.points; j++)
        normal = add(normal, scale(mesh.operators.to_subcells[i * mesh.points + j],
                                   metric_at(mesh, mesh.nodes, element, direction, start + j * stride)));
    const real length = real_sqrt(squared_length(normal));
    return {normal_of(scale(R(1) / length, normal)), length};
}

/* A line of nodes in an element. */
struct subcell_line {
    const device_mesh &mesh;
    constants c;
    int element, start, stride;

    DEVICE struct state state_at(int i) const
    {
        return load_state(mesh.state, element, mesh.nodes, start + i * stride);
    }

    DEVICE real rise(int from, int to) const
    {
        return potential_at(mesh, element, start + to * stride) - potential_at(mesh, element, start + from * stride);
    }

    /* The primitive variables at the node j, less those at i. */
    DEVICE struct state neighbour(struct point own, int i, int j) const
    {
        if (j < 0 || j >= mesh.points)
            return zero_state();
        const struct point other = point_of(c, state_at(j));
#if HAS_GRAVITY
        if (mesh.potential.size)
            return state_jump(primitives_of(own), carried_to(own, other, rise(i, j)));
#endif
        return state_jump(primitives_of(own), primitives_of(other));
    }

    DEVICE struct state state_at_edge(int i, bool upper) const
    {
        if (mesh.shocks.reconstruction == SUBCELLS_CONSTANT || i == 0 || i + 1 == mesh.points)
            return state_at(i);
        const real *stencil = mesh.operators.stencils.run((i - 1) * STENCIL_SIZE, STENCIL_SIZE);
        const struct point q = point_of(c, state_at(i));
        const struct state below = neighbour(q, i, i - 1);
        const struct state above = neighbour(q, i, i + 1);
        const edge_excess excess =
            mesh.shocks.reconstruction == SUBCELLS_LINEAR
                ? linear_excess(stencil, below, above)
                : weno_excess(c, stencil, q, {neighbour(q, i, i - 2), below, above, neighbour(q, i, i + 2)});
        return conserved_of(point_at_edge(c, q, state_choose(upper, excess.at[1], excess.at[0])));
    }

    /* Between the nodes i and i + 1. The nonconservative terms take the nodes' own states. */
    template <bool IS_PLAIN>
    DEVICE struct face_flux flux_between(int flux, int i, face_normal n) const
    {
        return IS_PLAIN ? face_flux(FLUX_llf, c, state_at(i), state_at(i + 1), n.unit, n.area)
                        : any_flux_between(flux, i, n);
    }

    DEVICE struct face_flux any_flux_between(int flux, int i, face_normal n) const
    {
        struct state left = zero_state();
        struct state right = zero_state();
        KEEP_ROLLED
        for (int side = 0; side < 2; side++) {
            left = right;
            right = state_at_edge(i + side, side == 0);
        }
        const struct point a = point_of(c, state_at(i));
        const struct point b = point_of(c, state_at(i + 1));
#if HAS_GRAVITY
        const thinning thin = mesh.potential.size ? thinning_between(a, b, rise(i, i + 1)) : thinning{R(1), R(1)};
        left = scale_gas(c, thin.left, left);
        right = scale_gas(c, thin.right, right);
#endif
        const struct state shared =
            two_point_flux(flux, c, point_for_flux(flux, c, left), point_for_flux(flux, c, right), n.unit);
        const struct face_flux result = for_both_sides(c, shared, a, b, n.unit, n.area);
#if HAS_GRAVITY
        if (mesh.potential.size)
            return with_subcell_gravity(c, result, a, b, thin, rise(i, i + 1), mesh.operators.subcell_edges[i], n.unit,
                                        n.area);
#endif
        return result;
    }
};

/* A thread evaluates the fluxes on both sides of its node. */
template <bool IS_PLAIN>
DEVICE struct state subcell_term(const device_mesh &mesh, constants c, int flux, int element, int node)
{
    struct state sum = zero_state();
    KEEP_ROLLED
    for (int side = 0; side < FACES; side++) {
        const int stride = side < 2 ? 1 : side < 4 ? mesh.points : mesh.points * mesh.points;
        const int own = node / stride % mesh.points;
        const int i = own - 1 + side % 2;
        if (i < 0 || i + 1 == mesh.points)
            continue;
        const int start = node - own * stride;
        const face_normal n = subcell_normal(mesh, element, side / 2, start, stride, i);
        const struct face_flux result =
            subcell_line{mesh, c, element, start, stride}.flux_between<IS_PLAIN>(flux, i, n);
        const real weight = mesh.operators.inverse_weights[own];
        sum = state_add(sum, side % 2 ? weight : -weight, state_choose(side % 2, result.left, result.right));
    }
    return sum;
}

/* Sets every alpha, and the term of the elements that blend. The defaults without gravity have a kernel of their
 * own, which needs fewer registers. */
template <bool IS_PLAIN>
KERNEL(IS_PLAIN &&VARIABLES * sizeof(real) < 64 ? FLUX_BLOCKS : 1)
subcell_terms(const GRID_CONSTANT device_mesh mesh, constants c, int flux, blend_rule rule, int watched)
{
    for_chosen_elements(
        mesh, shared_row<real>(mesh.nodes), [&](int element) { return set_alpha(mesh, rule, watched, element); },
        [&](int element) {
            for (const int node : along_row(mesh.nodes))
                store_state(mesh.shocks.subcells, element, mesh.nodes, node,
                            subcell_term<IS_PLAIN>(mesh, c, flux, element, node));
        });
}
