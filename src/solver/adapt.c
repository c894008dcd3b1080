/* One pass of adaptation: flag, change the forest, transfer the state, and share the elements out anew. */
#include "solver/solver.h"

#include "base/numbers.h"
#include "base/ranks.h"
#include "solver/migration.h"
#include "solver/targets.h"

#include <string.h>

/* If the new forest would not fit, it leaves the old one. */
static ashlar_status change_forest(struct solver *solver, const int8_t *flags, bool coarsens)
{
    struct mesh *mesh = &solver->mesh;
    struct forest *forest = mesh->forest;
    const char *origin = solver->config.adapt.origin;
    forest->methods->adapt(forest, flags, coarsens);
    const ashlar_status status =
        mesh_check_size(mesh, origin, (double)count_over_ranks(mesh->comm, forest->methods->local_count(forest)));
    if (status != ASHLAR_OK)
        TRY(forest->methods->replace(forest, mesh->elements, mesh->leaves.list));
    return status;
}

/* A new element may prove to be inverted, or to lack a boundary condition. The old state can then still be saved. */
static ashlar_status go_back(struct solver *solver, struct backend *old, struct range all, const struct leaf *leaves,
                             struct pool *scratch)
{
    struct mesh *mesh = &solver->mesh;
    double *saved[MOST_FIELDS] = {0};
    TRY(mesh->forest->methods->replace(mesh->forest, all.count, leaves));
    TRY(solver_save_fields(solver, old, all.count, scratch, saved));
    return solver_rebuild(solver, mesh->geometry->moved, saved);
}

ashlar_status solver_adapt(struct solver *solver, bool coarsens, bool *changed)
{
    SCRATCH(scratch);
    struct mesh *mesh = &solver->mesh;
    int8_t *flags = NULL;
    struct remapping plan;
    *changed = mesh->too_large = false;
    TRY(solver_flags(solver, scratch, &flags));
    TRY(change_forest(solver, flags, coarsens));
    TRY(agree(mesh->comm, mesh_plan_remapping(mesh, scratch, &plan)));
    if (count_over_ranks(mesh->comm, plan.family_count) == 0)
        return ASHLAR_OK;

    const struct range all = {0, mesh->elements};
    struct leaf *leaves = NULL;
    TRY(agree(mesh->comm, ALLOCATE(scratch, leaves, all.count)));
    memcpy(leaves, mesh->leaves.list, all.count * sizeof *leaves);
    *changed = true;
    struct backend *old = solver->backend;
    solver->backend = NULL;
    const ashlar_status status = migrate_fields(solver, old, &plan);
    solver->lost = status != ASHLAR_OK && go_back(solver, old, all, leaves, scratch) != ASHLAR_OK;
    old->methods->destroy(old);
    return status;
}
