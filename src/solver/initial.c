/* The state at the start. */
#include "solver/solver.h"

#include "solver/element_walk.h"

static ashlar_status sample_element(const struct element_view *element, void *context)
{
    const struct solver *solver = context;
    const struct config *config = &solver->config;
    const struct mesh *mesh = &solver->mesh;
    const struct formula_points nodes = {mesh->dimension, mesh->nodes,
                                         geometry_coordinates(mesh->geometry, element->leaf), solver->time};
    TRY(evaluate_initial_state(config, nodes, element->state));
    config->equations->to_conserved(&config->parameters, solver->mesh.nodes, element->state);
    return ASHLAR_OK;
}

ashlar_status solver_set_initial_state(struct solver *solver)
{
    enum { MOST_PASSES = 11 };
    const struct adapt_config *adapt = &solver->config.adapt;
    bool changed = true;
    for (int pass = 0; pass < MOST_PASSES && changed; pass++) {
        TRY(agree(solver->comm, walk_elements(solver, WRITE_STATE, sample_element, solver)));
        if (!adapt->enabled || adapt->at_start == START_NONE)
            break;
        TRY(solver_adapt(solver, adapt->at_start == START_REFINE_COARSEN, &changed));
    }
    return ASHLAR_OK;
}
