/* The CPU backend's part in adapting the mesh: indicators, and the state on the new elements. */
#pragma once

#include "cpu/copying.h"
#include "cpu/element_pass.h"

static real indicator_of_batch(struct cpu *cpu, const struct constants *c, int32_t batch)
{
    const struct adapt_config *adapt = &cpu->config->adapt;
    set_points(cpu, c, batch, false);
    for (int first = 0; first < cpu->nodes; first += BLOCK_NODES) {
        const int count = smaller(BLOCK_NODES, cpu->nodes - first);
        evaluate_in_elements(cpu, &adapt->variable, batch, first, count);
        for (int node = 0; node < count; node++)
            cpu->nodal_values[first + node] = formula_output(cpu, &adapt->variable, 0, node);
    }
    return indicator_of(adapt->indicator == INDICATOR_LOEHNER, DIMENSION, cpu->points, cpu->nodal_values);
}

static ashlar_status read_indicator(struct backend *backend, enum measure measure, const struct stage *now,
                                    double *values)
{
    struct cpu *cpu = cpu_of(backend);
    const struct constants c = constants_of(&now->parameters);
    refresh_values(cpu, &now->parameters);
    load_time(cpu, now->time);
    for (int32_t batch = 0; batch < cpu->batches; batch++) {
        const real indicator = measure == MEASURE_VARIABLE ? indicator_of_batch(cpu, &c, batch) : R(0);
        for (int32_t element = batch * LANES; element <= element_in(cpu, batch, LANES - 1); element++)
            values[element] = measure == MEASURE_VARIABLE ? indicator[element % LANES] : cpu->values[element].roughness;
    }
    return ASHLAR_OK;
}

static ashlar_status remap(struct backend *backend, const struct remapping *plan)
{
    struct cpu *cpu = cpu_of(backend);
    const size_t size = (size_t)VARIABLES * cpu->nodes;
    double *sources = NULL;
    TRY(ALLOCATE(&cpu->pool, cpu->remapped, plan->element_count * size));
    TRY(ALLOCATE(&cpu->pool, sources, size << DIMENSION));
    for (const struct move *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        double *target = &cpu->remapped[move->to * size];
        const bool merges = move->kind == MOVE_MERGE;
        TRY(read_field(backend, FIELD_STATE, (struct range){move->from, merges ? 1 << DIMENSION : 1},
                       move->kind == MOVE_KEEP ? target : sources));
        if (move->kind == MOVE_KEEP)
            continue;
        const struct family_transfer transfer = {
            .merges = merges,
            .basis = &cpu->mesh->basis,
            .weights = cpu->mesh->node_weights,
            .jacobians =
                plan->jacobians ? &plan->jacobians[(size_t)move->family * ((1 << DIMENSION) + 1) * cpu->nodes] : NULL,
            .parent = merges ? target : sources,
            .children = merges ? sources : target,
        };
        cpu->config->equations->transfer(&cpu->config->parameters, &cpu->config->limiter, &transfer);
    }
    return ASHLAR_OK;
}

static ashlar_status read_remapped(struct backend *backend, struct range elements, double *values)
{
    const struct cpu *cpu = cpu_of(backend);
    const size_t size = (size_t)VARIABLES * cpu->nodes;
    memcpy(values, &cpu->remapped[elements.first * size], elements.count * size * sizeof *values);
    return ASHLAR_OK;
}

static ashlar_status adopt(struct backend *backend, int32_t first, struct backend *old, struct range elements)
{
    const struct cpu *from = cpu_of(old);
    return write_state(backend, (struct range){first, elements.count},
                       &from->remapped[(size_t)elements.first * VARIABLES * from->nodes]);
}
