/* Copies between the lanes and the solver's plain arrays. */
#pragma once

#include "cpu/layout.h"

#include <string.h>

static ashlar_status write_state(struct backend *backend, struct range elements, const double *values)
{
    struct cpu *cpu = cpu_of(backend);
    cpu->values_current = false;
    const int32_t end = elements.first + elements.count;
    const int32_t padded_end = end == cpu->mesh->elements ? cpu->batches * LANES : end;
    for (int32_t element = elements.first; element < padded_end; element++) {
        const double *from = &values[(size_t)(smaller(element, end - 1) - elements.first) * VARIABLES * cpu->nodes];
        struct state *to = element_batch(cpu, cpu->state, element / LANES);
        for (int v = 0; v < VARIABLES; v++)
            for (int node = 0; node < cpu->nodes; node++)
                to[node].at[v][element % LANES] = (scalar)*from++;
    }
    return ASHLAR_OK;
}

static ashlar_status read_field(struct backend *backend, enum field field, struct range elements, double *values)
{
    struct cpu *cpu = cpu_of(backend);
    for (int32_t element = elements.first; element < elements.first + elements.count; element++) {
        const struct state *from =
            element_batch(cpu, field == FIELD_STATE ? cpu->state : cpu->increment, element / LANES);
        for (int v = 0; v < VARIABLES; v++)
            for (int node = 0; node < cpu->nodes; node++)
                *values++ = from[node].at[v][element % LANES];
    }
    return ASHLAR_OK;
}

static ashlar_status read_boundary_fluxes(struct backend *backend, struct range slots, double *values)
{
    const struct cpu *cpu = cpu_of(backend);
    for (int32_t slot = slots.first; slot < slots.first + slots.count; slot++)
        for (int v = 0; v < VARIABLES; v++)
            for (int node = 0; node < cpu->face_nodes; node++)
                *values++ = fluxes_of(cpu, slot, false)[node].at[v][slot % LANES];
    return ASHLAR_OK;
}

static ashlar_status read_failures(struct backend *backend, uint8_t *stages)
{
    const struct cpu *cpu = cpu_of(backend);
    memcpy(stages, cpu->failures, (size_t)cpu->mesh->elements);
    return ASHLAR_OK;
}
