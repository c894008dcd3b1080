/* One pass of adaptation: flag, change the forest, transfer the state, and share the elements out anew. */
#include "solver/solver.h"

#include "base/numbers.h"
#include "base/ranks.h"
#include "solver/targets.h"

#include <string.h>

enum { MIGRATION_TAG = 7200 };

/* Each rank's first element, and the total, before and after the forest is shared out. */
struct migration {
    int64_t *before, *after;
    double *leaving, *arriving; /* in order, without those that stay */
    MPI_Request *requests;
};

static ashlar_status list_offsets(const struct mesh *mesh, struct pool *scratch, int64_t **offsets)
{
    const int ranks = rank_count(mesh->comm);
    const int64_t count = mesh->forest->methods->local_count(mesh->forest);
    TRY(agree(mesh->comm, ALLOCATE(scratch, *offsets, ranks + 1)));
    MPI_Allgather(&count, 1, MPI_INT64_T, *offsets + 1, 1, MPI_INT64_T, mesh->comm);
    for (int rank = 0; rank < ranks; rank++)
        (*offsets)[rank + 1] += (*offsets)[rank];
    return ASHLAR_OK;
}

/* The part of own[0] to own[1] that also lies from other[0] to other[1], counted from own[0]. */
static struct range overlap(const int64_t *own, const int64_t *other)
{
    const int64_t first = other[0] > own[0] ? other[0] : own[0];
    const int64_t end = other[1] < own[1] ? other[1] : own[1];
    return first < end ? (struct range){(int32_t)(first - own[0]), (int32_t)(end - first)} : (struct range){0, 0};
}

static size_t element_size(const struct solver *solver)
{
    return (size_t)solver->config.equations->variables * solver->mesh.nodes;
}

static ashlar_status collect_leaving(const struct solver *solver, struct backend *old, struct migration *migration,
                                     struct pool *scratch)
{
    const int me = rank_of(solver->comm);
    const int64_t *before = &migration->before[me];
    const int64_t *after = &migration->after[me];
    const int32_t staying = overlap(before, after).count;
    TRY(ALLOCATE(scratch, migration->leaving, (before[1] - before[0] - staying) * element_size(solver)));
    TRY(ALLOCATE(scratch, migration->arriving, (after[1] - after[0] - staying) * element_size(solver)));
    migration->requests = pool_allocate(scratch, 2 * (size_t)rank_count(solver->comm), sizeof(MPI_Request));
    if (!migration->requests)
        return ASHLAR_SYSTEM_ERROR;

    double *next = migration->leaving;
    for (int rank = 0; rank < rank_count(solver->comm); rank++) {
        const struct range part = overlap(before, &migration->after[rank]);
        if (rank == me || part.count == 0)
            continue;
        TRY(old->methods->read_remapped(old, part, next));
        next += part.count * element_size(solver);
    }
    return ASHLAR_OK;
}

static void exchange(const struct solver *solver, const struct migration *migration)
{
    const int me = rank_of(solver->comm);
    MPI_Datatype element = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)element_size(solver), MPI_DOUBLE, &element);
    MPI_Type_commit(&element);
    double *leaving = migration->leaving;
    double *arriving = migration->arriving;
    int count = 0;
    for (int rank = 0; rank < rank_count(solver->comm); rank++) {
        const int32_t sent = rank == me ? 0 : overlap(&migration->before[me], &migration->after[rank]).count;
        const int32_t received = rank == me ? 0 : overlap(&migration->after[me], &migration->before[rank]).count;
        if (received > 0)
            MPI_Irecv(arriving, received, element, rank, MIGRATION_TAG, solver->comm, &migration->requests[count++]);
        if (sent > 0)
            MPI_Isend(leaving, sent, element, rank, MIGRATION_TAG, solver->comm, &migration->requests[count++]);
        leaving += sent * element_size(solver);
        arriving += received * element_size(solver);
    }
    MPI_Waitall(count, migration->requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&element);
}

static ashlar_status settle(const struct solver *solver, struct backend *old, const struct migration *migration)
{
    const int me = rank_of(solver->comm);
    struct backend *backend = solver->backend;
    const double *next = migration->arriving;
    for (int rank = 0; rank < rank_count(solver->comm); rank++) {
        const struct range part = overlap(&migration->after[me], &migration->before[rank]);
        if (part.count == 0)
            continue;
        TRY(rank == me ? backend->methods->adopt(backend, part.first, old,
                                                 overlap(&migration->before[me], &migration->after[me]))
                       : backend->methods->write(backend, part, next));
        next += rank == me ? 0 : part.count * element_size(solver);
    }
    return ASHLAR_OK;
}

static ashlar_status move_state(struct solver *solver, struct backend *old, const struct remapping *plan,
                                struct pool *scratch)
{
    struct mesh *mesh = &solver->mesh;
    struct migration migration = {0};
    TRY(agree(mesh->comm, old->methods->remap(old, plan)));
    TRY(list_offsets(mesh, scratch, &migration.before));
    TRY(mesh_lay_out(mesh));
    TRY(list_offsets(mesh, scratch, &migration.after));
    TRY(agree(mesh->comm, solver_create_backend(solver)));
    TRY(agree(mesh->comm, collect_leaving(solver, old, &migration, scratch)));
    exchange(solver, &migration);
    return agree(mesh->comm, settle(solver, old, &migration));
}

/* If the new forest would not fit, it leaves the old one. */
static ashlar_status change_forest(struct solver *solver, const int8_t *flags, bool coarsens)
{
    struct mesh *mesh = &solver->mesh;
    struct forest *forest = mesh->forest;
    const char *origin = solver->config.adapt.origin;
    forest->methods->adapt(forest, flags, coarsens);
    const ashlar_status status =
        mesh_check_size(mesh, origin, (double)count_over_ranks(mesh->comm, forest->methods->local_count(forest)));
    if (status != ASHLAR_OK)
        TRY(forest->methods->replace(forest, mesh->elements, mesh->leaves.list));
    return status;
}

/* A new element may prove to be inverted, or to lack a boundary condition. The old state can then still be saved. */
static ashlar_status go_back(struct solver *solver, struct backend *old, struct range all, const struct leaf *leaves,
                             struct pool *scratch)
{
    struct mesh *mesh = &solver->mesh;
    double *state = NULL;
    TRY(mesh->forest->methods->replace(mesh->forest, all.count, leaves));
    TRY(solver_rebuild(solver, mesh->geometry->moved));
    TRY(agree(mesh->comm, ALLOCATE(scratch, state, all.count * element_size(solver))));
    TRY(agree(mesh->comm, old->methods->read(old, FIELD_STATE, all, state)));
    return agree(mesh->comm, solver->backend->methods->write(solver->backend, all, state));
}

ashlar_status solver_adapt(struct solver *solver, bool coarsens, bool *changed)
{
    SCRATCH(scratch);
    struct mesh *mesh = &solver->mesh;
    int8_t *flags = NULL;
    struct remapping plan;
    *changed = mesh->too_large = false;
    TRY(solver_flags(solver, scratch, &flags));
    TRY(change_forest(solver, flags, coarsens));
    TRY(agree(mesh->comm, mesh_plan_remapping(mesh, scratch, &plan)));
    if (count_over_ranks(mesh->comm, plan.family_count) == 0)
        return ASHLAR_OK;

    const struct range all = {0, mesh->elements};
    struct leaf *leaves = NULL;
    TRY(agree(mesh->comm, ALLOCATE(scratch, leaves, all.count)));
    memcpy(leaves, mesh->leaves.list, all.count * sizeof *leaves);
    *changed = true;
    struct backend *old = solver->backend;
    solver->backend = NULL;
    const ashlar_status status = move_state(solver, old, &plan, scratch);
    solver->lost = status != ASHLAR_OK && go_back(solver, old, all, leaves, scratch) != ASHLAR_OK;
    old->methods->destroy(old);
    return status;
}
