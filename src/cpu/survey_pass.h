/* The look at the state between steps: the fastest signal, and whether all is still physical.
 *     sigma = max over elements of the sum over directions of max over nodes of |Ja| (|v . n| + c) / J */
#pragma once

#include "cpu/element_pass.h"

POINTWISE real signal_rate_of(struct cpu *cpu, struct constants c, int32_t batch, bool cartesian)
{
    const struct state *state = element_batch(cpu, cpu->state, batch);
    real fastest[DIMENSION] = {R(0)};
    mask physical = in_all_lanes(true);
    for (int node = 0; node < cpu->nodes; node++) {
        const struct point q = point_of(c, state[node]);
        physical &= is_physical(q);
        for (int k = 0; k < DIMENSION; k++)
            fastest[k] =
                real_max(fastest[k], cartesian ? fastest_signal(c, q, unit_normal(k))
                                               : metric_signal(c, q, vector_of(metrics_of(cpu, batch, k)[node])) *
                                                     cpu->geometry.inverse_jacobian[(size_t)batch * cpu->nodes + node]);
    }
    note_failures(cpu, batch, physical, FAILED_IN_SURVEY);

    const struct cell_factors factors = cell_factors_of(cpu, batch);
    real rate = R(0);
    for (int k = 0; k < DIMENSION; k++)
        rate += cartesian ? fastest[k] * (factors.area[k] * factors.inverse_jacobian) : fastest[k];
    return rate;
}

static real diffusion_rate_of(const struct cpu *cpu, struct constants c, int32_t batch)
{
    const struct state *state = element_batch(cpu, cpu->state, batch);
    const struct cell_factors factors = cell_factors_of(cpu, batch);
    real fastest[DIMENSION] = {R(0)};
    for (int node = 0; node < cpu->nodes; node++) {
        const struct point q = point_of(c, state[node]);
        UNROLL
        for (int k = 0; k < DIMENSION; k++)
            fastest[k] = real_max(
                fastest[k], cpu->geometry.cells
                                ? metric_diffusion(q, add_along(zero_vector(), factors.area[k], unit_normal(k)),
                                                   factors.inverse_jacobian)
                                : metric_diffusion(q, vector_of(metrics_of(cpu, batch, k)[node]),
                                                   cpu->geometry.inverse_jacobian[(size_t)batch * cpu->nodes + node]));
    }
    real rate = R(0);
    for (int k = 0; k < DIMENSION; k++)
        rate += fastest[k];
    return rate;
}

static ashlar_status survey_state(struct backend *backend, const struct parameters *parameters, struct survey *result)
{
    struct cpu *cpu = cpu_of(backend);
    const struct constants c = constants_of(parameters);
    real fastest = R(0);
    real diffusion = R(0);
    for (int32_t batch = 0; batch < cpu->batches; batch++) {
        fastest = real_max(fastest, cpu->geometry.cells ? signal_rate_of(cpu, c, batch, true)
                                                        : signal_rate_of(cpu, c, batch, false));
        if (HAS_VISCOSITY && cpu->viscous.enabled)
            diffusion = real_max(diffusion, diffusion_rate_of(cpu, c, batch));
    }

    *result = (struct survey){0};
    for (int lane = 0; lane < LANES; lane++) {
        result->signal_rate = fmax(result->signal_rate, fastest[lane]);
        result->diffusion_rate = fmax(result->diffusion_rate, diffusion[lane]);
    }
    for (int32_t element = 0; element < cpu->mesh->elements; element++)
        result->unphysical |= cpu->failures[element] != 0;
    return ASHLAR_OK;
}
