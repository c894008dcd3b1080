/* Reduces each element to the sums and extremes that a row of the history needs, in a fixed order. */
#pragma once

#include "cuda/layout.cuh"

enum { DIGESTS = DIGEST_TOTALS + VARIABLES, DIGEST_WIDTH = 16 };

DEVICE bool is_extreme(int digest) { return digest >= DIGEST_DENSITY && digest <= DIGEST_SPEED; }
DEVICE real joined(int digest, real a, real b) { return is_extreme(digest) ? real_max(a, b) : a + b; }

/* J div B. The split operator is twice the derivative off its diagonal, and a constant has no derivative. */
DEVICE real divergence_at(const device_mesh &mesh, int element, int node)
{
    const auto field_at = [&](int at) {
        return vector_in(load_state(mesh.state, element, mesh.nodes, at), MAGNETIC_FIELD);
    };
    real sum = R(0);
    each_line_node(mesh, node, [&](int direction, int entry, int at) {
        sum += R(0.5) * mesh.operators.split[entry] *
               dot(any_metric(mesh, element, direction, node), subtract(field_at(at), field_at(node)));
    });
    return sum;
}

DEVICE void digest_node(const device_mesh &mesh, constants c, int element, int node, real digests[DIGESTS])
{
    const real inverse = inverse_jacobian(mesh, mesh.cartesian, mesh.nodes, element, node);
    const struct state u = load_state(mesh.state, element, mesh.nodes, node);
    real values[DIGESTS] = {};
    values[DIGEST_VOLUME] = R(1);
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        values[DIGEST_TOTALS + v] = u.at[v];
#if IS_GAS
    const diagnostics found = diagnose(c, point_of(c, u));
    const struct state rate = load_state(mesh.increment, element, mesh.nodes, node);
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        values[DIGEST_ENTROPY_RATE] += found.entropy_variables.at[v] * rate.at[v];
    values[DIGEST_KINETIC_ENERGY] = found.kinetic_energy;
    values[DIGEST_ENTROPY] = found.entropy;
    values[DIGEST_DIVERGENCE] = MAGNETIC_FIELD > 0 ? square(inverse * divergence_at(mesh, element, node)) : R(0);
    values[DIGEST_DENSITY] = -found.density;
    values[DIGEST_PRESSURE] = -found.pressure;
    values[DIGEST_SPEED] = found.speed;
#endif
    const real weight = mesh.operators.node_weights[node] / inverse;
    UNROLL
    for (int k = 0; k < DIGESTS; k++)
        digests[k] = joined(k, digests[k], is_extreme(k) ? values[k] : weight * values[k]);
}

KERNEL(1) digest_elements(const GRID_CONSTANT device_mesh mesh, constants c, reals result)
{
    const reals shared = shared_row<real>(DIGESTS * int{DIGEST_WIDTH});
    for (const int element : rows_in_step(mesh.elements)) {
        real digests[DIGESTS];
        UNROLL
        for (int k = 0; k < DIGESTS; k++)
            digests[k] = is_extreme(k) ? -SCALAR_MAX : R(0);
        for (const int node : along_row(element < mesh.elements ? mesh.nodes : 0))
            digest_node(mesh, c, element, node, digests);
        UNROLL
        for (int k = 0; k < DIGESTS; k++)
            shared[threadIdx.x * DIGESTS + k] = digests[k];
        __syncthreads();
        for (const int k : along_row(element < mesh.elements ? DIGESTS : 0)) {
            real whole = shared[k];
            for (unsigned i = 1; i < blockDim.x; i++)
                whole = joined(k, whole, shared[i * DIGESTS + k]);
            result[static_cast<size_t>(element) * DIGESTS + k] = whole;
        }
        __syncthreads();
    }
}
