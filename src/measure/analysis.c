#include "measure/analysis.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "basis/tensor.h"
#include "solver/element_walk.h"

#include <math.h>
#include <string.h>

/* Extended precision keeps the round-off of sums over many nodes below that of the scheme. */
struct sums {
    long double volume, totals[MAX_VARIABLES];
    long double quantities[MOST_QUANTITIES];
    long double fine_volume, squared_errors[MAX_VARIABLES];
};

/* Minima are kept negated, and a NaN as infinity, so that one reduction serves. */
struct maxima {
    double quantities[MOST_QUANTITIES], errors[MAX_VARIABLES];
};

/* The quadrature of twice the degree, on which errors are measured. */
struct fine_grid {
    int points, nodes;
    double interpolation[MAX_FINE_POINTS * MAX_POINTS];
    double *weights, *coordinates, *jacobian, *exact, *solution;
};

struct analyser {
    const struct solver *solver;
    const struct mesh *mesh;
    const struct equations *equations;
    unsigned parts, needs;
    struct measured *element;
    struct fine_grid fine;
    struct sums sums;
    struct maxima maxima;
    uint64_t checksum;
};

static void raise_to(double *maximum, double value)
{
    if (!(value <= *maximum))
        *maximum = isnan(value) ? INFINITY : value;
}

static ashlar_status fine_grid_init(struct fine_grid *fine, struct pool *pool, const struct mesh *mesh)
{
    double nodes[MAX_FINE_POINTS];
    double weights[MAX_FINE_POINTS];
    fine->points = 2 * mesh->basis.points - 1;
    fine->nodes = integer_power(fine->points, mesh->dimension);
    lobatto_rule(fine->points, nodes, weights);
    interpolation_matrix(mesh->basis.points, mesh->basis.nodes, fine->points, nodes, fine->interpolation);
    TRY(ALLOCATE(pool, fine->weights, fine->nodes));
    TRY(ALLOCATE(pool, fine->coordinates, 3 * fine->nodes));
    TRY(ALLOCATE(pool, fine->jacobian, fine->nodes));
    TRY(ALLOCATE(pool, fine->exact, MAX_VARIABLES * fine->nodes));
    TRY(ALLOCATE(pool, fine->solution, MAX_VARIABLES * fine->nodes));
    tensor_weights(mesh->dimension, fine->points, weights, fine->weights);
    return ASHLAR_OK;
}

static void to_fine_grid(const struct analyser *analyser, int fields, const double *values, double *result)
{
    const struct fine_grid *fine = &analyser->fine;
    const struct mesh *mesh = analyser->mesh;
    const double *const matrices[] = {fine->interpolation, fine->interpolation, fine->interpolation};
    for (int f = 0; f < fields; f++)
        tensor_apply(mesh->dimension, fine->points, mesh->basis.points, matrices, &values[f * mesh->nodes],
                     &result[f * fine->nodes]);
}

static void add_errors(struct analyser *analyser, const struct shape *shape, const double *state)
{
    const struct config *config = &analyser->solver->config;
    const struct fine_grid *fine = &analyser->fine;
    const int dimension = analyser->mesh->dimension;
    to_fine_grid(analyser, dimension, shape->coordinates, fine->coordinates);
    to_fine_grid(analyser, 1, shape->jacobian, fine->jacobian);
    to_fine_grid(analyser, analyser->equations->variables, state, fine->solution);
    evaluate_state(config, &config->exact,
                   (struct formula_points){dimension, fine->nodes, fine->coordinates, analyser->solver->time},
                   fine->exact);
    analyser->equations->to_conserved(&config->parameters, fine->nodes, fine->exact);

    for (int node = 0; node < fine->nodes; node++)
        analyser->sums.fine_volume += fine->weights[node] * fabs(fine->jacobian[node]);
    for (int v = 0; v < analyser->equations->variables; v++) {
        double sum = 0;
        for (int node = 0; node < fine->nodes; node++) {
            const double error = fine->exact[v * fine->nodes + node] - fine->solution[v * fine->nodes + node];
            sum += fine->weights[node] * fabs(fine->jacobian[node]) * error * error;
            raise_to(&analyser->maxima.errors[v], fabs(error));
        }
        analyser->sums.squared_errors[v] += sum;
    }
}

static ashlar_status add_quantities(struct analyser *analyser, const struct shape *shape,
                                    const struct element_view *element)
{
    const struct mesh *mesh = analyser->mesh;
    measured_load(analyser->element, analyser->needs, element->number, element->state);
    analyser->element->rate = element->increment;
    for (int row = 0; row < MOST_QUANTITIES; row++) {
        if (!is_summarised(analyser->equations, row))
            continue;
        const enum reduction reduction = quantities[row].reduction;
        double values[MAX_NODES];
        TRY(quantity_at_nodes(row, analyser->element, values));
        long double sum = analyser->sums.quantities[row];
        for (int node = 0; node < mesh->nodes; node++)
            if (reduction == LEAST || reduction == LARGEST)
                raise_to(&analyser->maxima.quantities[row], reduction == LEAST ? -values[node] : values[node]);
            else
                sum += mesh->node_weights[node] * shape->jacobian[node] * values[node] *
                       (reduction == L2_NORM ? values[node] : 1);
        analyser->sums.quantities[row] = sum;
    }
    return ASHLAR_OK;
}

/* The checksum is the sum of these, so it does not depend on who holds which element. */
static uint64_t hash_element(const struct element_view *element, int count)
{
    uint64_t hash = hash_leaf(element->leaf);
    for (int i = 0; i < count; i++)
        hash = hash_double(hash, element->state[i]);
    return hash;
}

static ashlar_status add_element(const struct element_view *element, void *context)
{
    struct analyser *analyser = context;
    const int nodes = analyser->mesh->nodes;
    const struct shape *shape = geometry_shape(analyser->mesh->geometry, element->leaf);
    for (int v = -1; v < analyser->equations->variables; v++) {
        long double sum = 0;
        for (int node = 0; node < nodes; node++)
            sum += analyser->mesh->node_weights[node] * shape->jacobian[node] *
                   (v < 0 ? 1 : element->state[v * nodes + node]);
        *(v < 0 ? &analyser->sums.volume : &analyser->sums.totals[v]) += sum;
    }
    if (analyser->parts & ANALYSE_QUANTITIES)
        TRY(add_quantities(analyser, shape, element));
    if (analyser->parts & ANALYSE_ERRORS)
        add_errors(analyser, shape, element->state);
    if (analyser->parts & ANALYSE_CHECKSUM)
        analyser->checksum += hash_element(element, analyser->equations->variables * nodes);
    return ASHLAR_OK;
}

static bool digests_suffice(const struct analyser *analyser)
{
    bool suffice = analyser->parts == ANALYSE_QUANTITIES && !analyser->solver->unphysical;
    for (int row = 0; row < MOST_QUANTITIES; row++)
        suffice &= !is_summarised(analyser->equations, row) || quantities[row].digest != NO_DIGEST;
    return suffice;
}

static void add_digest(struct analyser *analyser, const double *digest)
{
    analyser->sums.volume += digest[DIGEST_VOLUME];
    for (int v = 0; v < analyser->equations->variables; v++)
        analyser->sums.totals[v] += digest[DIGEST_TOTALS + v];
    for (int row = 0; row < MOST_QUANTITIES; row++)
        if (quantities[row].reduction == LEAST || quantities[row].reduction == LARGEST)
            raise_to(&analyser->maxima.quantities[row], digest[quantities[row].digest]);
        else
            analyser->sums.quantities[row] += digest[quantities[row].digest];
}

static ashlar_status add_elements(struct solver *solver, struct analyser *analyser, struct pool *scratch)
{
    const struct mesh *mesh = &solver->mesh;
    double *digests = NULL;
    if (digests_suffice(analyser))
        TRY(solver_read_digests(solver, scratch, &digests));
    for (int32_t element = 0; digests && element < mesh->elements; element++)
        add_digest(analyser, &digests[(size_t)element * (DIGEST_TOTALS + analyser->equations->variables)]);
    if (digests)
        return ASHLAR_OK;

    if (analyser->parts & ANALYSE_ERRORS)
        TRY(fine_grid_init(&analyser->fine, scratch, mesh));
    TRY(ALLOCATE(scratch, analyser->element, 1));
    analyser->element->solver = solver;
    const unsigned access = READ_STATE | (analyser->needs & NEEDS_RATE ? READ_INCREMENT : 0);
    return walk_elements(solver, access, add_element, analyser);
}

static struct analysis conclude(const struct analyser *analyser)
{
    const struct sums *sums = &analyser->sums;
    struct analysis result = {.volume = (double)sums->volume, .checksum = analyser->checksum};
    for (int row = 0; row < MOST_QUANTITIES; row++) {
        const double reduced[] = {[INTEGRAL] = (double)sums->quantities[row],
                                  [L2_NORM] = sqrt((double)(sums->quantities[row] / sums->volume)),
                                  [LEAST] = -analyser->maxima.quantities[row],
                                  [LARGEST] = analyser->maxima.quantities[row]};
        result.quantities[row] = quantities[row].needs & ~analyser->needs ? NAN : reduced[quantities[row].reduction];
    }
    for (int v = 0; v < analyser->equations->variables; v++) {
        result.totals[v] = (double)sums->totals[v];
        result.l2[v] = sqrt((double)(sums->squared_errors[v] / sums->fine_volume));
        result.linf[v] = analyser->maxima.errors[v];
    }
    return result;
}

ashlar_status analyse(struct solver *solver, unsigned parts, struct analysis *result)
{
    const struct equations *equations = solver->config.equations;
    struct analyser analyser = {.solver = solver, .mesh = &solver->mesh, .equations = equations, .parts = parts};
    for (int row = 0; row < MOST_QUANTITIES; row++) {
        analyser.maxima.quantities[row] = -INFINITY;
        if (parts & ANALYSE_QUANTITIES && is_summarised(equations, row))
            analyser.needs |= quantities[row].needs;
    }
    if (solver->unphysical)
        analyser.needs &= ~(unsigned)NEEDS_RATE;
    if (analyser.needs & NEEDS_RATE)
        solver_evaluate_rate(solver);

    SCRATCH(scratch);
    MPI_Comm comm = solver->comm;
    TRY(agree(comm, add_elements(solver, &analyser, scratch)));
    MPI_Allreduce(MPI_IN_PLACE, &analyser.sums, sizeof analyser.sums / sizeof(long double), MPI_LONG_DOUBLE, MPI_SUM,
                  comm);
    MPI_Allreduce(MPI_IN_PLACE, &analyser.maxima, sizeof analyser.maxima / sizeof(double), MPI_DOUBLE, MPI_MAX, comm);
    MPI_Allreduce(MPI_IN_PLACE, &analyser.checksum, 1, MPI_UINT64_T, MPI_SUM, comm);
    *result = conclude(&analyser);
    return ASHLAR_OK;
}

ashlar_status note_totals(struct solver *solver)
{
    struct analysis start;
    TRY(analyse(solver, 0, &start));
    memcpy(solver->totals_start, start.totals, sizeof start.totals);
    return ASHLAR_OK;
}
