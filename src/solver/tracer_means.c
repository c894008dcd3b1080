#define SINGLE_PRECISION 0
#define VECTORISED 0

#include "solver/tracers.h"

#include "physics/tracers.h"

static double mass_of(struct tracer_holders holders)
{
    double whole = 0;
    for (int i = 0; i < holders.count * holders.nodes; i++)
        whole += holders.masses[i];
    return whole;
}

static void copy_tracer(struct tracer_holders holders, int tracers, int k, bool back, double *row)
{
    for (int i = 0; i < holders.count * holders.nodes; i++) {
        double *own = &holders.values[(i / holders.nodes * tracers + k) * holders.nodes + i % holders.nodes];
        *(back ? own : &row[i]) = back ? row[i] : *own;
    }
}

void tracers_keep_means(const struct solver *solver, struct tracer_holders before, struct tracer_holders after)
{
    const int tracers = solver->config.equations->tracers;
    for (int k = 0; k < tracers; k++) {
        const struct span_of_values span = span_of(solver->record.ranges[k]);
        double row[2 * MAX_CHILDREN * MAX_NODES];
        row[0] = 0;
        copy_tracer(before, tracers, k, false, row);
        const double kept = tracer_mean(before.count * before.nodes, before.masses, mass_of(before), row);
        copy_tracer(after, tracers, k, false, row);
        fit_tracer(after.count * after.nodes, after.masses, mass_of(after), span, within(kept, span), row);
        copy_tracer(after, tracers, k, true, row);
    }
}
