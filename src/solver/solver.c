#include "solver/solver.h"

ashlar_status solver_create_backend(struct solver *solver)
{
    TRY(halo_init(&solver->halo, &solver->mesh.layout_pool, &solver->mesh));
    return solver->placement.create(&solver->config, &solver->mesh, &solver->backend);
}

static void destroy_backend(struct solver *solver)
{
    if (solver->backend)
        solver->backend->methods->destroy(solver->backend);
    solver->backend = NULL;
}

ashlar_status solver_rebuild(struct solver *solver, const double *shapes)
{
    destroy_backend(solver);
    TRY(mesh_move(&solver->mesh, shapes));
    return agree(solver->comm, solver_create_backend(solver));
}

void solver_release(struct solver *solver)
{
    destroy_backend(solver);
    mesh_destroy(&solver->mesh);
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended)
        MPI_Comm_free(&solver->comm);
    pool_free(&solver->pool);
}

ashlar_status solver_read(const struct solver *solver, enum field field, struct range elements, double *values)
{
    return solver->backend->methods->read(solver->backend, field, elements, values);
}

ashlar_status solver_write(struct solver *solver, struct range elements, const double *values)
{
    return solver->backend->methods->write(solver->backend, elements, values);
}

ashlar_status solver_read_boundary_fluxes(const struct solver *solver, struct range slots, double *values)
{
    return solver->backend->methods->read_boundary_fluxes(solver->backend, slots, values);
}
