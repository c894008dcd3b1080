/* The look at the state between steps: the fastest signal, and whether all is still physical.
 *     sigma = max over elements of the sum over directions of max over nodes of |Ja| (|v . n| + c) / J */
#pragma once

#include "cuda/layout.cuh"

#include <cstring>

/* The threads for one element: enough to read whole sectors, and few enough for one thread to reduce. */
enum { SURVEY_WIDTH = 16 };

/* Numbers that are not negative order like their bits, so an integer maximum serves, in any order. */
using real_bits = std::conditional_t<SINGLE_PRECISION, unsigned, unsigned long long>;

enum { SURVEY_RATE, SURVEY_DIFFUSION, SURVEY_FAILED, SURVEY_RESULTS };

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
            const real rate =
                RESULT == SURVEY_DIFFUSION ? metric_diffusion(q, any_metric(mesh, element, k, node), factor)
                : mesh.cartesian           ? cell_area(mesh, element, k) * fastest_signal(c, q, unit_normal(k)) * factor
                                 : metric_signal(c, q, metric_at(mesh, mesh.nodes, element, k, node)) * factor;
            fastest[k] = real_max(fastest[k], rate);
        }
    }
    for (int k = 0; k < DIMENSION; k++)
        shared[k * SURVEY_WIDTH + threadIdx.x] = fastest[k];
}

template <int RESULT>
KERNEL(FLUX_BLOCKS)
survey_elements(const GRID_CONSTANT device_mesh mesh, constants c, device_span<real_bits> results)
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
            real_bits bits = 0;
            memcpy(&bits, &rate, sizeof bits);
            atomicMax(&results[RESULT], bits);
            if (mesh.failures[element])
                atomicMax(&results[SURVEY_FAILED], real_bits{1});
        }
        __syncthreads();
    }
}
