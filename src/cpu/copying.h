/* Copies between the lanes and the solver's plain arrays. */
#pragma once

#include "cpu/layout.h"

#include <string.h>

static ashlar_status add_field(struct backend *backend, int field, int width)
{
    struct cpu *cpu = cpu_of(backend);
    backend->widths[field] = width;
    return ALLOCATE(&cpu->pool, cpu->fields[field], (size_t)cpu->batches * cpu->nodes * width);
}

static ashlar_status write_field(struct backend *backend, int field, struct range elements, const double *values)
{
    struct cpu *cpu = cpu_of(backend);
    const int width = backend->widths[field];
    cpu->shocks.values_current &= field != FIELD_STATE;
    const int32_t end = elements.first + elements.count;
    const int32_t padded_end = end == cpu->mesh->elements ? cpu->batches * LANES : end;
    for (int32_t element = elements.first; element < padded_end; element++) {
        const double *from = &values[(size_t)(smaller(element, end - 1) - elements.first) * width * cpu->nodes];
        real *to = &cpu->fields[field][(size_t)(element / LANES) * cpu->nodes * width];
        for (int v = 0; v < width; v++)
            for (int node = 0; node < cpu->nodes; node++)
                to[node * width + v][element % LANES] = (scalar)*from++;
    }
    return ASHLAR_OK;
}

static ashlar_status read_field(struct backend *backend, int field, struct range elements, double *values)
{
    const struct cpu *cpu = cpu_of(backend);
    const int width = backend->widths[field];
    for (int32_t element = elements.first; element < elements.first + elements.count; element++) {
        const real *from = &cpu->fields[field][(size_t)(element / LANES) * cpu->nodes * width];
        for (int v = 0; v < width; v++)
            for (int node = 0; node < cpu->nodes; node++)
                *values++ = from[node * width + v][element % LANES];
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

static void undo_step(struct backend *backend, bool convex)
{
    struct cpu *cpu = cpu_of(backend);
    memcpy(cpu->state, convex ? cpu->increment : cpu->saved, sizeof(struct state) * cpu->batches * cpu->nodes);
    /* A first stage multiplies it by 0, which would keep a NaN. */
    memset(cpu->increment, 0, sizeof(struct state) * cpu->batches * cpu->nodes);
    memset(cpu->failures, 0, (size_t)cpu->mesh->elements);
    cpu->shocks.values_current = false;
}
