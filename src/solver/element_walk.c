#include "solver/element_walk.h"

#include "base/numbers.h"

enum { CHUNK_VALUES = 1 << 17 };

ashlar_status walk_elements(struct solver *solver, unsigned access, element_visitor *visit, void *context)
{
    SCRATCH(scratch);
    const struct mesh *mesh = &solver->mesh;
    const int size = primitive_count(solver->config.equations) * mesh->nodes;
    const int rates = solver->config.equations->variables * mesh->nodes;
    const int32_t chunk = smaller(mesh->elements, CHUNK_VALUES / size);
    double *states = NULL;
    double *increments = NULL;
    TRY(ALLOCATE(scratch, states, chunk * size));
    TRY(ALLOCATE(scratch, increments, chunk * rates));

    for (int32_t first = 0; first < mesh->elements; first += chunk) {
        const struct range range = {first, smaller(chunk, mesh->elements - first)};
        if (access & READ_STATE)
            TRY(solver_read_elements(solver, range, states));
        if (access & READ_INCREMENT)
            TRY(solver_read(solver, FIELD_INCREMENT, range, increments));
        for (int32_t i = 0; i < range.count; i++)
            TRY(visit(&(struct element_view){first + i, mesh->leaves.list[first + i], &states[i * size],
                                             &increments[i * rates]},
                      context));
        if (access & WRITE_STATE)
            TRY(solver_write_elements(solver, range, states));
    }
    return ASHLAR_OK;
}
