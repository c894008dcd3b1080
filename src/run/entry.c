/* The calls that a program can begin with. This file is compiled for any processor, so that they can refuse an older
 * one before the first instruction that it lacks. */
#include "run/entry.h"

#include "case/constructors.h"

/* The ranks may run on different processors. */
static ashlar_status check_processors(MPI_Comm comm)
{
    MPI_Comm own = MPI_COMM_NULL;
    TRY(copy_communicator(comm, &own));
    const ashlar_status status = agree(own, ashlar_check_processor());
    MPI_Comm_free(&own);
    return status;
}

ashlar_status ashlar_build_info(char **json)
{
    NEED(json);
    *json = NULL;
    TRY(ashlar_check_processor());
    return build_info(json);
}

ashlar_status ashlar_case_from_text(const char *name, const char *text, ashlar_case **result)
{
    NEED(result);
    *result = NULL;
    NEED(name);
    NEED(text);
    TRY(ashlar_check_processor());
    return case_from_text(name, text, result);
}

ashlar_status ashlar_case_read(MPI_Comm comm, const char *path, ashlar_case **result)
{
    NEED(result);
    *result = NULL;
    TRY(check_processors(comm));
    return case_read(comm, path, result);
}

ashlar_status ashlar_case_from_checkpoint(MPI_Comm comm, const char *path, ashlar_case **result)
{
    NEED(result);
    *result = NULL;
    TRY(check_processors(comm));
    return case_from_checkpoint(comm, path, result);
}

ashlar_status ashlar_create(MPI_Comm comm, const ashlar_case *input, ashlar_simulation **result)
{
    NEED(result);
    *result = NULL;
    TRY(check_processors(comm));
    return simulation_create(comm, input, NULL, &(bool){false}, result);
}
