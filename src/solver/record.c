/* The record of the steps, as checkpoints hold it. */
#include "solver/solver.h"

json_t *solver_describe_record(const struct solver *solver)
{
    const struct step_record *record = &solver->record;
    const struct units *units = &solver->config.units;
    return json_pack("{sf sI sb so so*}", "share", record->share, "rejected", (json_int_t)record->rejected, "shocked",
                     record->shocked, "limiter", json_numbers(TALLY_COUNT, record->tallies), "units",
                     solver->config.options.single_precision
                         ? json_numbers(3, (const double[]){units->density, units->speed, units->length})
                         : NULL);
}

void solver_restore_record(struct solver *solver, const json_t *stored)
{
    const double share = number_at(stored, "share");
    solver->record = (struct step_record){
        .share = share > 0 && share < 1 ? share : 1,
        .rejected = json_integer_value(json_object_get(stored, "rejected")),
        .shocked = json_is_true(json_object_get(stored, "shocked")),
    };
    for (size_t i = 0; i < TALLY_COUNT; i++)
        solver->record.tallies[i] = json_number_value(json_array_get(json_object_get(stored, "limiter"), i));
}
