/* The kernels that only runs with shocks launch: the limiters, the roughness, and the subcells' finite volumes. Where a
 * limiter has to act, which is rare, one thread does it with the code that the CPU uses.
 *     volume term_i = (1 - alpha) DG_i + alpha (F*_(i + 1/2) - F*_(i - 1/2)) / w_i */
#pragma once

#include "cuda/face_kernels.cuh"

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

DEVICE void limit_and_tally(const device_mesh &mesh, constants c, int element, real lasting)
{
    const additions added =
        limit_element(c, mesh.shocks.limits, true, mean_of_element(mesh, element), nodes_of_element(mesh, element));
    atomicAdd(&mesh.findings[FOUND_ACTIONS], real_bits{added.acted});
    if (added.mass == R(0) && added.energy == R(0) && !added.overdrawn)
        return;
    const real volume = volume_of_element(mesh.nodes, mesh.operators.node_weights.run(0, mesh.nodes),
                                          inverse_jacobians_of(mesh, element),
                                          inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, 0));
    mesh.shocks.additions[element] += lasting * volume * added.mass;
    mesh.shocks.additions[static_cast<size_t>(mesh.elements) + element] += lasting * volume * added.energy;
    atomicMax(&mesh.findings[FOUND_ADDITIONS], static_cast<real_bits>(added.overdrawn ? OVERDRAWN : ADDED));
}

KERNEL(1) limit_elements(const GRID_CONSTANT device_mesh mesh, constants c, real lasting)
{
    for (const int element : GRID_STRIDE(x, mesh.elements))
        if (mesh.shocks.flagged_elements[element]) {
            mesh.shocks.flagged_elements[element] = 0;
            limit_and_tally(mesh, c, element, lasting);
        }
}

/* Only mortars read the mean, so most elements go without. */
KERNEL(1) average_large_elements(const GRID_CONSTANT device_mesh mesh)
{
    for (const int element : GRID_STRIDE(x, mesh.elements))
        if (any_large_face(mesh.faces.links.run(element * FACES, FACES), FACES, mesh.mortars.first_large)) {
            const struct state mean_state = mean_of_element(mesh, element);
            for (int v = 0; v < VARIABLES; v++)
                mesh.shocks.values[element].mean[v] = mean_state.at[v];
        }
}

/* Each thread sums a line of modes into sums[group][line]. */
DEVICE void add_up_lines(const device_mesh &mesh, int lines, reals modes, reals sums)
{
    for (const int line : along_row(lines)) {
        real energies[MODE_GROUPS] = {};
        for (int mode = line; mode < mesh.nodes; mode += lines) {
            UNROLL
            for (int group = 0; group < MODE_GROUPS; group++)
                energies[group] += mesh.shocks.mode_groups[mode] == group ? square(modes[mode]) : R(0);
        }
        for (int group = 0; group < MODE_GROUPS; group++)
            sums[group * lines + line] = energies[group];
    }
}

/* A row's shared memory holds the element's shock variable twice, and each direction goes from one copy to the other.
 */
KERNEL(COPY_BLOCKS) measure_elements(const GRID_CONSTANT device_mesh mesh, constants c)
{
    const reals shared = shared_row<real>(2 * mesh.nodes);
    for (const int element : rows_in_step(mesh.elements)) {
        const int nodes = element < mesh.elements ? mesh.nodes : 0;
        for (const int node : along_row(nodes))
            shared[node] = shock_variable(c, load_state(mesh.state, element, nodes, node));
        __syncthreads();
#if HAS_GRAVITY
        if (mesh.potential.size) {
            if (nodes > 0 && threadIdx.x == 0)
                remove_stratification(c, load_state(mesh.state, element, nodes, 0), nodes,
                                      mesh.potential.run(static_cast<size_t>(element) * nodes, nodes),
                                      shared.run(0, nodes));
            __syncthreads();
        }
#endif
        for (int k = 0, stride = 1; k < DIMENSION; k++, stride *= mesh.points) {
            for (const int node : along_row(nodes)) {
                const int i = node / stride % mesh.points;
                real sum = R(0);
                for (int j = 0; j < mesh.points; j++)
                    sum +=
                        mesh.operators.to_modes[i * mesh.points + j] * shared[k % 2 * nodes + node + (j - i) * stride];
                shared[(k + 1) % 2 * nodes + node] = sum;
            }
            __syncthreads();
        }
        const int lines = nodes > 0 ? mesh.face_nodes : 0;
        const reals sums = shared.part((DIMENSION + 1) % 2 * nodes, nodes);
        add_up_lines(mesh, lines, shared.part(DIMENSION % 2 * nodes, nodes), sums);
        __syncthreads();
        if (nodes > 0 && threadIdx.x == 0) {
            real energies[MODE_GROUPS] = {};
            for (int line = 0; line < lines; line++)
                for (int group = 0; group < MODE_GROUPS; group++)
                    energies[group] += sums[group * lines + line];
            for (int watched = 0; watched < WATCHES; watched++)
                mesh.shocks.values[element].roughness[watched] = roughness_of(energies, watched);
        }
        __syncthreads();
    }
}

KERNEL(COPY_BLOCKS)
pack_values(const GRID_CONSTANT device_mesh mesh, device_span<trace> sent, device_span<element_values> packed)
{
    for (const int i : GRID_STRIDE(x, static_cast<int>(sent.size)))
        packed[i] = mesh.shocks.values[sent[i].index];
}

KERNEL(COPY_BLOCKS) set_alphas(const GRID_CONSTANT device_mesh mesh, blend_rule rule, int watched, int turn)
{
    for (const int element : GRID_STRIDE(x, mesh.elements)) {
        real roughest = R(0);
        for (int i = mesh.shocks.first_adjacent[element]; i < mesh.shocks.first_adjacent[element + 1]; i++)
            roughest = real_max(roughest, values_at(mesh, mesh.shocks.adjacent[i]).roughness[watched]);
        const real alpha = mesh.shocks.alphas[element] =
            alpha_of(rule, mesh.shocks.values[element].roughness[watched], roughest);
        if (alpha > R(0))
            mesh.shocks.blending[atomicAdd(&mesh.shocks.blending_counts[turn], 1)] = element;
        if (element == 0)
            mesh.shocks.blending_counts[1 - turn] = 0;
    }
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

/* Between the node `a`, which is number i on its line, and the next one, `b`. */
DEVICE struct face_flux subcell_flux(const device_mesh &mesh, constants c, int flux, int element, int a, int b, int i,
                                     face_normal n)
{
    struct state left = load_state(mesh.state, element, mesh.nodes, a);
    struct state right = load_state(mesh.state, element, mesh.nodes, b);
#if HAS_GRAVITY
    const struct point at_a = point_of(c, left);
    const struct point at_b = point_of(c, right);
    const real rise = potential_at(mesh, element, b) - potential_at(mesh, element, a);
    const thinning thin = mesh.potential.size ? thinning_between(at_a, at_b, rise) : thinning{R(1), R(1)};
    left = state_scale(thin.left, left);
    right = state_scale(thin.right, right);
#endif
    const struct face_flux result = face_flux(flux, c, left, right, n.unit, n.area);
#if HAS_GRAVITY
    if (mesh.potential.size)
        return with_subcell_gravity(c, result.left, at_a, at_b, thin, rise, mesh.operators.subcell_edges[i], n.unit,
                                    n.area);
#endif
    return result;
}

/* For the elements that blend. A thread evaluates the fluxes on both sides of its node. The default has a kernel of its
 * own, which needs fewer registers. */
template <bool IS_LLF>
KERNEL(IS_LLF &&VARIABLES * sizeof(real) < 64 ? FLUX_BLOCKS : 1)
subcell_terms(const GRID_CONSTANT device_mesh mesh, constants c, int chosen, int turn)
{
    const int flux = IS_LLF ? int{FLUX_llf} : chosen;
    for (const int place : GRID_STRIDE(y, mesh.shocks.blending_counts[turn]))
        for (const int node : GRID_STRIDE(x, mesh.nodes)) {
            const int element = mesh.shocks.blending[place];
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
                    subcell_flux(mesh, c, flux, element, start + i * stride, start + (i + 1) * stride, i, n);
                const real weight = mesh.operators.inverse_weights[own];
                sum = state_add(sum, side % 2 ? weight : -weight, state_choose(side % 2, result.left, result.right));
            }
            store_state(mesh.shocks.subcells, element, mesh.nodes, node, sum);
        }
}
