#include "measure/averages.h"

#include "base/ranks.h"
#include "measure/evaluator.h"
#include "solver/element_walk.h"

ashlar_status averages_add_fields(struct solver *solver)
{
    const struct columns *averages = &solver->config.averages.columns;
    for (int i = 0; i < averages->count; i++) {
        char *name = NULL;
        TRY(agree(solver->comm, pool_print(&solver->pool, &name, "average.%s", averages->list[i].name)));
        TRY(solver_add_field(solver, (struct field){.name = name, .width = 1, .remapped = true, .stored = true},
                             &(int){0}));
        solver->record.spans[i] = (struct mean_span){NAN, NAN};
    }
    return ASHLAR_OK;
}

void average_begin_anew(struct solver *solver, int number)
{
    const struct average_config *averages = &solver->config.averages;
    const double since = fmax(averages->start, solver->time);
    solver->record.spans[number] = (struct mean_span){since, since};
    if (since > averages->start)
        add_warning(solver->warnings, "the average '%s' starts at the checkpoint's t = %g, since that does not hold it",
                    averages->columns.list[number].name, since);
}

void averages_begin(struct solver *solver)
{
    for (int i = 0; i < solver->config.averages.columns.count; i++)
        if (isnan(solver->record.spans[i].since))
            average_begin_anew(solver, i);
}

/* The present's share in the mean up to `time`, beyond what the field has. It is negative if the field reaches further,
 * as it does by a step that was not completed. */
static double share_up_to(struct mean_span span, double time)
{
    return time > span.since ? (time - span.until) / (time - span.since) : 0;
}

/* Before its start an average is the present value. */
void averages_pending_shares(const struct solver *solver, double shares[MOST_AVERAGES])
{
    for (int i = 0; i < solver->config.averages.columns.count; i++) {
        const struct mean_span span = solver->record.spans[i];
        shares[i] = solver->time > span.since ? share_up_to(span, solver->time) : 1;
    }
}

struct host_averager {
    struct solver *solver;
    const double *shares;
    struct evaluator *evaluator;
    double *present, *means; /* [average][node], and [average][element][node] */
};

static ashlar_status average_element(const struct element_view *element, void *context)
{
    const struct host_averager *averager = context;
    const struct mesh *mesh = &averager->solver->mesh;
    TRY(evaluator_load(averager->evaluator, element->number, element->state));
    evaluate_at_nodes(averager->evaluator, averager->present);
    for (int i = 0; i < averager->evaluator->columns.count; i++) {
        double *means = &averager->means[((size_t)i * mesh->elements + element->number) * mesh->nodes];
        for (int node = 0; node < mesh->nodes; node++)
            means[node] = moved_mean(means[node], averager->shares[i], averager->present[i * mesh->nodes + node]);
    }
    return ASHLAR_OK;
}

/* Only the host knows the table of quantities. */
static ashlar_status average_on_host(struct host_averager *averager, struct pool *pool)
{
    struct solver *solver = averager->solver;
    const int count = averager->evaluator->columns.count;
    const struct range all = {0, solver->mesh.elements};
    const size_t size = (size_t)all.count * solver->mesh.nodes;
    TRY(ALLOCATE(pool, averager->present, count * solver->mesh.nodes));
    TRY(ALLOCATE(pool, averager->means, count * size));
    for (int i = 0; i < count; i++)
        TRY(solver_read(solver, FIRST_ADDED_FIELD + i, all, &averager->means[i * size]));
    TRY(walk_elements(solver, READ_STATE, average_element, averager));
    for (int i = 0; i < count; i++)
        TRY(solver_write(solver, FIRST_ADDED_FIELD + i, all, &averager->means[i * size]));
    return ASHLAR_OK;
}

ashlar_status averages_before_step(struct solver *solver, double step)
{
    const struct average_config *averages = &solver->config.averages;
    const double middle = solver->time + step / 2;
    double shares[MOST_AVERAGES] = {0};
    bool is_due = false;
    for (int i = 0; i < averages->columns.count; i++) {
        struct mean_span *span = &solver->record.spans[i];
        shares[i] = share_up_to(*span, middle);
        span->until = fmax(span->since, middle);
        is_due |= shares[i] != 0;
    }
    if (is_due && !(averages->uses & ON_HOST))
        solver_average(solver, shares);
    if (!is_due || !(averages->uses & ON_HOST))
        return ASHLAR_OK;
    SCRATCH(scratch);
    struct host_averager averager = {solver, shares};
    TRY(evaluator_create(solver, averages->columns, 0, scratch, &averager.evaluator));
    return agree(solver->comm, average_on_host(&averager, scratch));
}
