/* Gives a running simulation other coordinates, or leaves it as it was. */
#include "run/simulation.h"

#include "io/image.h"
#include "measure/probes.h"
#include "mesh/moving.h"

static void budget_for(ashlar_simulation *simulation, bool moved)
{
    simulation->config.mesh.moved = moved;
    placement_estimate(&simulation->config, &simulation->placement);
    simulation->mesh.budget = simulation->placement.budget;
}

static ashlar_status rebuild(ashlar_simulation *simulation, const double *shapes, const double *state)
{
    struct mesh *mesh = &simulation->mesh;
    TRY(simulation_rebuild(simulation, shapes));
    TRY(agree(mesh->comm,
              simulation->backend->methods->write(simulation->backend, (struct range){0, mesh->elements}, state)));
    TRY(agree(mesh->comm, simulation_check_formulas(simulation)));
    TRY(probes_check(simulation));
    return images_check(simulation);
}

/* `pool` ends up with the shapes that are not in use. */
static ashlar_status move(ashlar_simulation *simulation, const char *origin, const double *coordinates,
                          struct pool *pool, struct pool *scratch)
{
    struct mesh *mesh = &simulation->mesh;
    struct backend *backend = simulation->backend;
    const double *old_shapes = mesh->geometry->moved;
    double *shapes = NULL;
    double *state = NULL;
    TRY(mesh_check_size(mesh, origin, (double)mesh->global_elements));
    TRY(mesh_shapes_from_nodes(mesh, origin, coordinates, pool, &shapes));
    TRY(agree(mesh->comm,
              ALLOCATE(scratch, state, ashlar_local_nodes(simulation) * simulation->config.equations->variables)));
    TRY(agree(mesh->comm, backend->methods->read(backend, FIELD_STATE, (struct range){0, mesh->elements}, state)));

    const ashlar_status status = rebuild(simulation, shapes, state);
    if (status != ASHLAR_OK) {
        simulation->lost = rebuild(simulation, old_shapes, state) != ASHLAR_OK;
        return status;
    }
    const struct pool unused = mesh->moved_pool;
    mesh->moved_pool = *pool;
    *pool = unused;
    return ASHLAR_OK;
}

ashlar_status simulation_move_nodes(ashlar_simulation *simulation, const char *origin, const double *coordinates)
{
    struct pool pool = {0};
    struct pool scratch = {0};
    budget_for(simulation, true);
    const ashlar_status status = move(simulation, origin, coordinates, &pool, &scratch);
    budget_for(simulation, simulation->mesh.geometry->moved != NULL);
    pool_free(&scratch);
    pool_free(&pool);
    return status;
}
