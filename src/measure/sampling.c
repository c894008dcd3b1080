#include "measure/sampling.h"

#include "base/numbers.h"
#include "basis/inverse.h"
#include "measure/quantities.h"
#include "mesh/locate.h"

#include <math.h>
#include <string.h>

enum { FIELD_COUNT = INPUT_COUNT - INPUT_PRIMITIVES };

/* A point on a curved wall may miss the polynomial that stands for the wall. It then goes to an element that it is
 * near to, unless another holds it. */
static const double INSIDE = 1e-9, NEAR = 5e-3;
static const int64_t ONLY_NEAR = (int64_t)1 << 62;

struct sampler {
    struct solver *solver;
    const struct mesh *mesh;
    const struct lattice *lattice;
    const struct formula *formula;
    struct samples *samples;
    uint64_t wanted; /* a bit for each field */
    unsigned needs;  /* of the quantities among them */
    struct measured *element;
    double least[MAX_VARIABLES];
    double *alphas; /* of all elements, if they are wanted */
    double *fields; /* [field][node], of the current element */
};

void lattice_point(const struct lattice *lattice, int i, int j, double position[3])
{
    for (int m = 0; m < 3; m++)
        position[m] = lattice->origin[m] + i * lattice->steps[0][m] + j * lattice->steps[1][m];
}

static struct bounding_box lattice_bounds(const struct lattice *lattice)
{
    struct bounding_box box = no_bounds();
    for (int corner = 0; corner < 4; corner++) {
        double position[3];
        lattice_point(lattice, corner % 2 * (lattice->counts[0] - 1), corner / 2 * (lattice->counts[1] - 1), position);
        include_nodes(&box, 3, 1, position);
    }
    return box;
}

/* The indices along one direction of the lattice whose points can lie in the box. */
static struct range indices_within(const struct lattice *lattice, int direction, const struct bounding_box *box)
{
    const double *step = lattice->steps[direction];
    const double squared = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
    double least = 0;
    double most = 0;
    for (int m = 0; m < 3 && squared > 0; m++) {
        const double a = (box->lower[m] - lattice->origin[m]) * step[m] / squared;
        const double b = (box->upper[m] - lattice->origin[m]) * step[m] / squared;
        least += fmin(a, b);
        most += fmax(a, b);
    }
    const double count = lattice->counts[direction];
    const int first = (int)fmin(count, fmax(0, ceil(least)));
    return (struct range){first, (int)fmax(0, fmin(count, floor(most) + 1)) - first};
}

double least_shown(const struct equations *equations, int variable, int nodes, const double *values)
{
    double least = equations_need_positive(equations, variable) ? INFINITY : -INFINITY;
    for (int node = 0; node < nodes && least >= 0; node++)
        least = values[node] >= least ? least : values[node];
    return least >= 0 ? least / 10 : -INFINITY;
}

static bool is_wanted(const struct sampler *sampler, int field) { return sampler->wanted >> field & 1; }

static ashlar_status load_fields(struct sampler *sampler, int32_t element)
{
    const int nodes = sampler->mesh->nodes;
    TRY(solver_read(sampler->solver, FIELD_STATE, (struct range){element, 1}, sampler->fields));
    measured_load(sampler->element, sampler->needs, element, sampler->fields);
    sampler->element->alpha = sampler->alphas ? sampler->alphas[element] : 0;
    memcpy(sampler->fields, sampler->element->primitives, sizeof(double) * MAX_VARIABLES * nodes);
    for (int v = 0; v < MAX_VARIABLES; v++)
        sampler->least[v] = least_shown(sampler->solver->config.equations, v, nodes, &sampler->fields[v * nodes]);
    for (int row = 0; row < MOST_QUANTITIES; row++)
        if (is_wanted(sampler, MAX_VARIABLES + row))
            TRY(quantity_at_nodes(row, sampler->element, &sampler->fields[(MAX_VARIABLES + row) * nodes]));
    return ASHLAR_OK;
}

static void evaluate(const struct sampler *sampler, const double position[3], const double reference[3], double *values)
{
    const struct mesh *mesh = sampler->mesh;
    double weights[MAX_NODES];
    double fields[FIELD_COUNT] = {0};
    nodal_weights(mesh->dimension, &mesh->basis, reference, weights);
    for (int f = 0; f < FIELD_COUNT; f++)
        if (f >= MAX_VARIABLES && quantities[f - MAX_VARIABLES].of_element)
            fields[f] = sampler->fields[f * mesh->nodes];
        else if (is_wanted(sampler, f))
            for (int node = 0; node < mesh->nodes; node++)
                fields[f] += weights[node] * sampler->fields[f * mesh->nodes + node];
    for (int v = 0; v < MAX_VARIABLES; v++)
        fields[v] = fields[v] < sampler->least[v] ? sampler->least[v] : fields[v];
    if (sampler->formula)
        formula_evaluate(sampler->formula,
                         (struct formula_points){3, 1, position, sampler->solver->time, FIELD_COUNT, fields}, values);
    else
        memcpy(values, fields, sampler->samples->fields * sizeof *values);
}

static ashlar_status sample_element(struct sampler *sampler, int32_t element)
{
    const struct mesh *mesh = sampler->mesh;
    const struct samples *samples = sampler->samples;
    const struct leaf leaf = mesh->leaves.list[element];
    const struct bounding_box box = element_bounds(mesh, leaf);
    const struct range columns = indices_within(sampler->lattice, 0, &box);
    const struct range rows = indices_within(sampler->lattice, 1, &box);
    bool loaded = false;
    for (int j = rows.first; j < rows.first + rows.count; j++)
        for (int i = columns.first; i < columns.first + columns.count; i++) {
            const int point = j * sampler->lattice->counts[0] + i;
            double position[3];
            double reference[3];
            lattice_point(sampler->lattice, i, j, position);
            if (samples->owners[point] < ONLY_NEAR || !within_bounds(&box, position))
                continue;
            const double outside = locate_in_element(mesh, leaf, position, reference);
            const int64_t owner = mesh->leaves.first_local + element + (outside > INSIDE ? ONLY_NEAR : 0);
            if (outside > NEAR || owner > samples->owners[point])
                continue;
            if (!loaded)
                TRY(load_fields(sampler, element));
            loaded = true;
            samples->owners[point] = owner;
            evaluate(sampler, position, reference, &samples->values[point * samples->fields]);
        }
    return ASHLAR_OK;
}

static ashlar_status sample_locally(struct sampler *sampler, struct pool *pool, int64_t **winners)
{
    struct samples *samples = sampler->samples;
    TRY(ALLOCATE(pool, sampler->fields, FIELD_COUNT * sampler->mesh->nodes));
    TRY(ALLOCATE(pool, sampler->element, 1));
    sampler->element->solver = sampler->solver;
    TRY(ALLOCATE(pool, samples->owners, samples->count));
    TRY(ALLOCATE(pool, *winners, samples->count));
    TRY(ALLOCATE(pool, samples->values, samples->count * samples->fields));
    for (int point = 0; point < samples->count; point++)
        samples->owners[point] = NO_OWNER;
    const struct bounding_box box = lattice_bounds(sampler->lattice);
    TRY(prepare_element_search(&sampler->solver->mesh));
    for (int32_t element = -1; (element = next_element_near(sampler->mesh, &box, element)) >= 0;)
        TRY(sample_element(sampler, element));
    return ASHLAR_OK;
}

ashlar_status sample_lattice(struct solver *solver, const struct lattice *lattice, const struct formula *formula,
                             struct pool *pool, struct samples *samples)
{
    const int variables = solver->config.equations->variables;
    *samples = (struct samples){.count = lattice->counts[0] * lattice->counts[1], .fields = formula ? 1 : variables};
    const uint64_t wanted = formula ? formula->inputs >> INPUT_PRIMITIVES : (1U << variables) - 1;
    struct sampler sampler = {solver, &solver->mesh, lattice, formula, samples, wanted};
    for (int row = 0; row < MOST_QUANTITIES; row++)
        sampler.needs |= is_wanted(&sampler, MAX_VARIABLES + row) ? quantities[row].needs : 0;
    if (sampler.needs & NEEDS_ALPHA && solver->config.shocks.enabled)
        TRY(solver_alphas(solver, &solver->config.shocks.blending, pool, &sampler.alphas));
    int64_t *winners = NULL;
    TRY(agree(solver->comm, sample_locally(&sampler, pool, &winners)));

    MPI_Allreduce(samples->owners, winners, samples->count, MPI_INT64_T, MPI_MIN, solver->comm);
    for (int i = 0; i < samples->count * samples->fields; i++) {
        const int point = i / samples->fields;
        if (winners[point] == NO_OWNER || winners[point] != samples->owners[point])
            samples->values[i] = winners[point] == NO_OWNER ? NAN : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, samples->values, samples->count * samples->fields, MPI_DOUBLE, MPI_SUM, solver->comm);
    samples->owners = winners;
    return ASHLAR_OK;
}
