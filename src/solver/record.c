/* The record of the steps, as checkpoints hold it. */
#include "solver/solver.h"

static json_t *describe_spans(const struct solver *solver)
{
    const struct columns *averages = &solver->config.averages.columns;
    json_t *spans = averages->count > 0 ? json_object() : NULL;
    for (int i = 0; i < averages->count; i++)
        json_object_set_new(spans, averages->list[i].name,
                            json_pack("[ff]", solver->record.spans[i].since, solver->record.spans[i].until));
    return spans;
}

static json_t *describe_residuals(const struct solver *solver)
{
    const struct residual_record *residuals = &solver->record.residuals;
    if (solver->config.time.steady == 0)
        return NULL;
    return json_pack("{sf sf sI}", "first", residuals->first, "low", residuals->low, "low_step",
                     (json_int_t)residuals->low_step);
}

json_t *solver_describe_record(const struct solver *solver)
{
    const struct step_record *record = &solver->record;
    const struct units *units = &solver->config.units;
    return json_pack("{sf so* so* sf sI sb so so*}", "accurate_step", record->accurate_step, "residuals",
                     describe_residuals(solver), "averages", describe_spans(solver), "share", record->share, "rejected",
                     (json_int_t)record->rejected, "shocked", record->shocked, "limiter",
                     json_numbers(TALLY_COUNT, record->tallies), "units",
                     solver->config.options.single_precision
                         ? json_numbers(3, (const double[]){units->density, units->speed, units->length})
                         : NULL);
}

void solver_restore_record(struct solver *solver, const json_t *stored)
{
    const json_t *residuals = json_object_get(stored, "residuals");
    const double share = number_at(stored, "share");
    solver->record = (struct step_record){
        .share = share > 0 && share < 1 ? share : 1,
        .rejected = json_integer_value(json_object_get(stored, "rejected")),
        .shocked = json_is_true(json_object_get(stored, "shocked")),
        .accurate_step = json_number_value(json_object_get(stored, "accurate_step")),
        .residuals = {json_number_value(json_object_get(residuals, "first")), number_at(residuals, "low"),
                      json_integer_value(json_object_get(residuals, "low_step"))},
    };
    const struct columns *averages = &solver->config.averages.columns;
    const json_t *spans = json_object_get(stored, "averages");
    for (int i = 0; i < averages->count; i++)
        solver->record.spans[i] =
            (struct mean_span){entry_at(spans, averages->list[i].name, 0), entry_at(spans, averages->list[i].name, 1)};
    for (size_t i = 0; i < TALLY_COUNT; i++)
        solver->record.tallies[i] = json_number_value(json_array_get(json_object_get(stored, "limiter"), i));
}
