/* The positivity limiter, and the modal energies outside a stage. Where the limiter has to act, which is rare, one
 * thread does it with the code that the CPU uses. */
#pragma once

#include "cuda/elements/modal_energy.cuh"
#include "cuda/faces/interfaces.cuh"

DEVICE void limit_and_count(const device_mesh &mesh, constants c, int element, node_set states, real weight)
{
    const additions added = limit_item(&mesh, c, mesh.floors, true, element, states);
    atomicAdd(&mesh.findings[FOUND_ACTIONS], real_bits{added.acted});
    if (added.mass == R(0) && added.energy == R(0) && !added.negative_mean)
        return;
    mesh.additions[element] += weight * added.mass;
    mesh.additions[static_cast<size_t>(mesh.elements) + element] += weight * added.energy;
    atomicMax(&mesh.findings[FOUND_ADDITIONS], static_cast<real_bits>(added.negative_mean ? NEGATIVE_MEAN : ADDED));
}

/* For blocks of one row, with a mark in shared memory for each thread. Each thread asks is_chosen(element) of one
 * element, and then all call work(element) for those. Chosen elements come in clusters, so blocks take them in turns.
 */
template <class Choose, class Work>
DEVICE void for_chosen_elements(const device_mesh &mesh, reals marks, Choose is_chosen, Work work)
{
    const int blocks = static_cast<int>(gridDim.y);
    const int threads = static_cast<int>(blockDim.x);
    for (int first = static_cast<int>(blockIdx.y); first < mesh.group.count; first += blocks * threads) {
        const int own = element_at(mesh, first + static_cast<int>(threadIdx.x) * blocks);
        marks[threadIdx.x] = own < mesh.elements && is_chosen(own) ? R(1) : R(0);
        __syncthreads();
        for (int i = 0; i < threads && first + i * blocks < mesh.group.count; i++)
            if (marks[i] > R(0))
                work(element_at(mesh, first + i * blocks));
        __syncthreads();
    }
}

/* Shared memory holds the marks, the shock variable and the state. */
constexpr int LIMITER_SHARED_PER_NODE = 2 + VARIABLES;

KERNEL(1) positivity_limiter(const GRID_CONSTANT device_mesh mesh, constants c, real weight_in_final_state)
{
    const int nodes = mesh.nodes;
    const reals shared = shared_row<real>(LIMITER_SHARED_PER_NODE * nodes);
    const reals values = shared.part(nodes, nodes);
    const reals states = shared.part(2 * nodes, VARIABLES * nodes);
    const auto is_flagged = [&](int element) {
        const bool flagged = mesh.flagged_elements[element];
        if (flagged)
            mesh.flagged_elements[element] = 0;
        return flagged;
    };
    for_chosen_elements(mesh, shared, is_flagged, [&](int element) {
        for (const int node : along_row(nodes))
            store_state(states, 0, nodes, node, load_state(mesh.state, element, nodes, node));
        __syncthreads();
        if (threadIdx.x == 0)
            limit_and_count(mesh, c, element, {states.run(0, states.size), 1, nodes, 0, 1, nodes},
                            weight_in_final_state);
        __syncthreads();
        for (const int node : along_row(nodes)) {
            const struct state u = load_state(states, 0, nodes, node);
            store_state(mesh.state, element, nodes, node, u);
            values[node] = shock_variable(c, u);
        }
        if (mesh.alphas.width)
            modal_energy_work<0>{{mesh, element}, values}.measure(c, mesh.state, mesh.modal_energies);
    });
}

/* Each line leaves its groups' energies in place of its values. At degree 1 those are more. */
POINTWISE int measuring_row(const device_mesh &mesh)
{
    return mesh.points < MODE_GROUPS ? MODE_GROUPS * mesh.face_nodes : mesh.nodes;
}

/* For a state that no stage or step report has seen. */
KERNEL(FLUX_BLOCKS) measure_elements(const GRID_CONSTANT device_mesh mesh, constants c)
{
    const reals values = shared_row<real>(measuring_row(mesh));
    for (const int element : rows_in_step(mesh.elements)) {
        for (const int node : along_row(element < mesh.elements ? mesh.nodes : 0))
            values[node] = shock_variable(c, load_state(mesh.state, element, mesh.nodes, node));
        modal_energy_work<0>{{mesh, element}, values}.measure(c, mesh.state, mesh.modal_energies);
        __syncthreads();
    }
}

inline void modal_energies_pass(gpu &self, constants c, group /* part */, const struct stage * /* now */)
{
    const device_mesh &mesh = self.on_device;
    bound(self.device, measure_elements, measuring_row(mesh) * sizeof(real))
        .launch_rows(mesh.nodes, mesh.elements, mesh, c);
}
