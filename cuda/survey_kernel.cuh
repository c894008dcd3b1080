/* The look at the state between steps: the rates that bound the step, and whether all is still physical.
 *     sigma = max over elements of the sum over directions of max over nodes of |Ja| (|v . n| + c) / J */
#pragma once

#include "cuda/shock_kernels.cuh"

#include <cstring>

/* The threads for one element: enough to read whole sectors, and few enough for one thread to reduce. */
enum { SURVEY_WIDTH = 16 };

DEVICE void raise_rate(const device_mesh &mesh, int which, real rate)
{
    real_bits bits = 0;
    memcpy(&bits, &rate, sizeof bits);
    if (rate > R(0))
        atomicMax(&mesh.findings[which], bits);
}

template <int RESULT>
DEVICE void survey_nodes(const device_mesh &mesh, constants c, int element, reals shared)
{
    real fastest[DIMENSION] = {};
    for (const int node : along_row(mesh.nodes)) {
        const struct point q = point_of(c, load_state(mesh.state, element, mesh.nodes, node));
        if (!is_physical(q))
            note_failure(mesh, element, FAILED_IN_SURVEY);
        UNROLL
        for (int k = 0; k < DIMENSION; k++) {
            const real factor = inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, node);
            const real rate = RESULT == RATE_DIFFUSION ? metric_diffusion(q, any_metric(mesh, element, k, node), factor)
                              : mesh.cartesian
                                  ? cell_area(mesh, element, k) * fastest_signal(c, q, unit_normal(k)) * factor
                                  : metric_signal(c, q, metric_at(mesh, mesh.nodes, element, k, node)) * factor;
            fastest[k] = real_max(fastest[k], rate);
        }
    }
    for (int k = 0; k < DIMENSION; k++)
        shared[k * SURVEY_WIDTH + threadIdx.x] = fastest[k];
}

template <int RESULT>
KERNEL(FLUX_BLOCKS)
survey_elements(const GRID_CONSTANT device_mesh mesh, constants c)
{
    const reals shared = shared_row<real>(DIMENSION * SURVEY_WIDTH);
    for (const int element : rows_in_step(mesh.elements)) {
        if (element < mesh.elements)
            survey_nodes<RESULT>(mesh, c, element, shared);
        __syncthreads();
        if (element < mesh.elements && threadIdx.x == 0) {
            real rate = R(0);
            for (int k = 0; k < DIMENSION; k++) {
                real fastest = R(0);
                for (unsigned i = 0; i < blockDim.x; i++)
                    fastest = real_max(fastest, shared[k * SURVEY_WIDTH + i]);
                rate += fastest;
            }
            raise_rate(mesh, RESULT, rate);
            for (int watched = 0; RESULT == RATE_SIGNAL && mesh.shocks.alphas.size && watched < WATCHES; watched++)
                raise_rate(mesh, RATE_ROUGHNESS + watched, mesh.shocks.values[element].roughness[watched]);
            if (mesh.failures[element])
                atomicMax(&mesh.findings[FOUND_FAILURE], real_bits{1});
        }
        __syncthreads();
    }
}

KERNEL(1) survey_boundaries(const GRID_CONSTANT device_mesh mesh, constants c)
{
    real fastest = R(0);
    for (const int i : GRID_STRIDE(y, mesh.faces.on_boundaries))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const auto [slot, group] = face_in_groups(mesh, i);
            const boundary_rule rule = group.rule;
            if (!brings_signals(rule))
                continue;
            const trace own = mesh.faces.list[slot].left;
            const int at = node_of_trace(mesh, own, node);
            const struct point q =
                point_of(c, outer_state(c, rule, load_trace(mesh, own, node), no_interior(),
                                        given_state(mesh, rule, slot, node), normal_at(mesh, slot, node).unit));
            real rate = R(0);
            UNROLL
            for (int k = 0; k < DIMENSION; k++)
                rate += metric_signal(c, q,
                                      scale(inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, own.index, at),
                                            any_metric(mesh, own.index, k, at)));
            fastest = real_max(rate, fastest);
        }
    raise_rate(mesh, RATE_BOUNDARY, fastest);
}

/* The source's trials take much memory, so some elements are done at a time. */
struct source_trials {
    range elements;
    int count;    /* for each element: 0 without a source, and 1 if it does not use the state */
    reals values; /* [element][trial][variable][node]: the primitive variables, and then the source there */
    reals slopes; /* [element of the mesh][DIMENSION]: the potential's mean gradient */
};

KERNEL(1) write_trial_states(const GRID_CONSTANT device_mesh mesh, constants c, source_trials trials)
{
    for (const int item : GRID_STRIDE(y, trials.elements.count * SOURCE_TRIALS))
        for (const int node : GRID_STRIDE(x, mesh.nodes)) {
            const struct state u =
                load_state(mesh.state, trials.elements.first + item / SOURCE_TRIALS, mesh.nodes, node);
            store_state(trials.values, item, mesh.nodes, node,
                        primitives_of(point_of(c, trial_state(u, nudged(c, u), item % SOURCE_TRIALS))));
        }
}

DEVICE node_set tried_rates(const device_mesh &mesh, source_trials trials, int i)
{
    const int size = VARIABLES * mesh.nodes;
    return {trials.values.run(static_cast<size_t>(i) * trials.count * size, trials.count * size),
            1,
            mesh.nodes,
            size,
            1,
            mesh.nodes};
}

KERNEL(1) survey_stiffness(const GRID_CONSTANT device_mesh mesh, constants c, source_trials trials)
{
    real stiffest = R(0);
    for (const int i : GRID_STRIDE(y, trials.elements.count))
        for (const int node : GRID_STRIDE(x, mesh.nodes))
            stiffest =
                real_max(stiffest, stiffness_at(c, load_state(mesh.state, trials.elements.first + i, mesh.nodes, node),
                                                tried_rates(mesh, trials, i), node));
    raise_rate(mesh, RATE_STIFFNESS, stiffest);
}

KERNEL(1) survey_losses(const GRID_CONSTANT device_mesh mesh, constants c, source_trials trials)
{
    for (const int i : GRID_STRIDE(x, trials.elements.count)) {
        const int element = trials.elements.first + i;
        struct vector slope = zero_vector();
        for (int m = 0; m < DIMENSION; m++)
            slope.at[m] = trials.slopes.size ? trials.slopes[static_cast<size_t>(element) * DIMENSION + m] : R(0);
        const struct state source =
            trials.count ? mean_over_element(mesh, element, tried_rates(mesh, trials, i)) : zero_state();
        raise_rate(mesh, RATE_LOSS, loss_rate(c, mean_of_element(mesh, element), source, slope));
    }
}
