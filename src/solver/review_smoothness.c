#include "solver/review.h"

#include "base/ranks.h"

enum { LOOK_EVERY = 32 };

ashlar_status review_smoothness(struct solver *solver)
{
    const struct config *config = &solver->config;
    const bool is_due = solver->steps % LOOK_EVERY == 0 || solver->time == config->time.end;
    if (!config->equations->evolves_entropy || config->degree == 1 || solver->warned_of_shock || !is_due)
        return ASHLAR_OK;

    /* A shock is what capturing would leave wholly to the subcells. */
    const struct blending whole = {.alpha_min = 1e-3, .alpha_max = 1};
    SCRATCH(scratch);
    double *alphas = NULL;
    TRY(solver_alphas(solver, &whole, HIGHEST_MODE, scratch, &alphas));
    bool found = false;
    for (int32_t element = 0; element < solver->mesh.elements; element++)
        found |= alphas[element] == 1;
    solver->warned_of_shock = reduce_over_ranks(solver->comm, MPI_MAX, found) > 0;
    if (solver->warned_of_shock)
        add_warning(solver->warnings,
                    "by t = %.6g the flow has a shock, or a front that the mesh does not resolve. With 'thermodynamics "
                    "= entropy' a shock has the wrong speed and strength; use 'energy'",
                    solver->time);
    return ASHLAR_OK;
}
