/* The record of the steps, as checkpoints hold it. */
#include "solver/solver.h"

json_t *solver_describe_record(const struct solver *solver)
{
    const struct step_record *record = &solver->record;
    return json_pack("{sf sI}", "share", record->share, "rejected", (json_int_t)record->rejected);
}

void solver_restore_record(struct solver *solver, const json_t *stored)
{
    const double share = number_at(stored, "share");
    solver->record = (struct step_record){
        .share = share > 0 && share < 1 ? share : 1,
        .rejected = json_integer_value(json_object_get(stored, "rejected")),
    };
}
