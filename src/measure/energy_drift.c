#include "measure/energy_drift.h"

#include "backend/potential.h"
#include "basis/tensor.h"
#include "solver/given_face.h"

#include <string.h>

static const double LARGEST_DRIFT = 0.01;

static bool passes_no_energy(const struct boundary_config *boundary)
{
    return boundary->rule.is_wall && !boundary->rule.isothermal && !boundary->moves && !boundary_uses_time(boundary);
}

static bool keeps_energy(const struct config *config)
{
    bool keeps = config->equations->gases && !config->equations->evolves_entropy && !config->source.outputs &&
                 config->time.steady == 0 && !(config->self_gravity.enabled && config->self_gravity.boundary.outputs);
    for (int i = 0; i < config->mesh.boundary_count; i++)
        keeps &= passes_no_energy(&config->mesh.boundaries[i]);
    return keeps;
}

enum { SIZE = 3, SUMS };

static void add_gradients(const struct solver *solver, int32_t element, double sums[SUMS])
{
    const struct mesh *mesh = &solver->mesh;
    double potential[MAX_NODES];
    potential_at_nodes(&solver->config.potential, mesh, element, potential);
    const struct shape *shape = geometry_shape(mesh->geometry, mesh->leaves.list[element]);
    for (int axis = 0; axis < mesh->dimension; axis++) {
        double slope[MAX_NODES];
        shape_derivative(mesh->geometry, shape, axis, potential, slope);
        for (int node = 0; node < mesh->nodes; node++) {
            sums[axis] += mesh->node_weights[node] * shape->jacobian[node] * slope[node];
            sums[SIZE] += mesh->node_weights[node] * shape->jacobian[node] * fabs(slope[node]);
        }
    }
}

static void subtract_boundary(const struct solver *solver, int32_t slot, double sums[SUMS])
{
    const struct mesh *mesh = &solver->mesh;
    double weights[MAX_FACE_NODES];
    struct given_face face;
    tensor_weights(mesh->dimension - 1, mesh->basis.points, mesh->basis.weights, weights);
    given_face_load(&face, mesh, slot, &solver->config.potential, 0);
    for (int node = 0; node < mesh->face_nodes; node++)
        for (int axis = 0; axis < mesh->dimension; axis++)
            sums[axis] -= weights[node] * face.values[node] * given_face_normal(&face, axis, node) *
                          given_face_normal(&face, mesh->dimension, node);
}

/* Gas that falls through periodic sides gains energy. Gauss's theorem shows the potential's jump there. */
static bool falls_for_ever(const struct solver *solver)
{
    double sums[SUMS] = {0};
    for (int32_t element = 0; element < solver->mesh.elements; element++)
        add_gradients(solver, element, sums);
    for (int section = 0; section < solver->config.mesh.boundary_count; section++) {
        const struct range slots = solver->mesh.faces.boundaries[section];
        for (int32_t slot = slots.first; slot < slots.first + slots.count; slot++)
            subtract_boundary(solver, slot, sums);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_DOUBLE, MPI_SUM, solver->comm);
    return fabs(sums[0]) + fabs(sums[1]) + fabs(sums[2]) > 0.01 * sums[SIZE];
}

/* What floors have added is reported elsewhere. */
static struct energies energies_in(const struct solver *solver, const struct analysis *found)
{
    const struct equations *equations = solver->config.equations;
    struct energies energies = {
        found->totals[equations->momentum + equations->components] - solver->record.tallies[TALLY_ENERGY], 0};
    for (int row = 0; row < MOST_QUANTITIES; row++)
        if (is_summarised(&solver->config, row) && strcmp(quantities[row].summary, "potential_energy") == 0)
            energies.potential = found->quantities[row];
    return energies;
}

ashlar_status energy_drift_begin(struct solver *solver)
{
    if (!keeps_energy(&solver->config) || (solver->config.potential.outputs && falls_for_ever(solver)))
        return ASHLAR_OK;
    struct analysis found;
    TRY(analyse(solver, has_gravity(&solver->config) ? ANALYSE_QUANTITIES : 0, &found));
    solver->energies_start = energies_in(solver, &found);
    return ASHLAR_OK;
}

void energy_drift_review(struct solver *solver, const struct analysis *found)
{
    const struct config *config = &solver->config;
    const struct energies start = solver->energies_start;
    if (start.gas == 0 || solver->warned_of_drift || solver->unphysical)
        return;
    const struct energies now = energies_in(solver, found);

    /* The potential has no true zero, so it does not count in the scale. */
    const double drift = (now.gas - start.gas + (now.potential - start.potential)) / fmax(start.gas, now.gas);
    if (!(fabs(drift) > LARGEST_DRIFT))
        return;
    solver->warned_of_drift = true;
    add_warning(solver->warnings,
                "the domain is closed and has no source, but its energy has drifted by %+.2g%% at t = %g. %s",
                100 * drift, solver->time,
                config->equations->field && config->mesh.boundary_count && !config->background.outputs
                    ? "If a wall holds a strong field, give the part without current as [background]"
                    : "The flow is probably not resolved");
}
