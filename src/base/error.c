#include "base/error.h"

#include "base/ranks.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 2048 };

static _Thread_local char message[MESSAGE_SIZE];
static _Thread_local int mpi_failure = MPI_SUCCESS;

const char *ashlar_error_message(void) { return message; }

void error_record(const char *origin, const char *format, ...)
{
    char cause[MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%.1000s%s%s", origin ? origin : "", origin ? ": " : "", cause);
}

ashlar_status check_communicator(MPI_Comm comm)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return BAD_INPUT(NULL, "Ashlar needs MPI; call it between MPI_Init and MPI_Finalize");
    return comm == MPI_COMM_NULL ? BAD_INPUT(NULL, "the communicator is MPI_COMM_NULL") : ASHLAR_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
static void keep_mpi_failure(MPI_Comm *comm, int *code, ...)
{
    if (mpi_failure == MPI_SUCCESS)
        mpi_failure = *code;
}

ashlar_status take_mpi_failure(void)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (mpi_failure == MPI_SUCCESS)
        return ASHLAR_OK;
    MPI_Error_string(mpi_failure, text, &length);
    mpi_failure = MPI_SUCCESS;
    return FAIL(ASHLAR_SYSTEM_ERROR, "an MPI call failed: %s", text);
}

ashlar_status copy_communicator(MPI_Comm comm, MPI_Comm *copy)
{
    TRY(check_communicator(comm));
    MPI_Errhandler own = MPI_ERRHANDLER_NULL;
    MPI_Errhandler callers = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(keep_mpi_failure, &own);
    MPI_Comm_get_errhandler(comm, &callers);
    MPI_Comm_set_errhandler(comm, own);
    MPI_Comm_dup(comm, copy);
    MPI_Comm_set_errhandler(comm, callers);
    MPI_Errhandler_free(&callers);
    MPI_Errhandler_free(&own);
    return take_mpi_failure();
}

ashlar_status error_of_first_rank(MPI_Comm comm, ashlar_status status)
{
    if (mpi_failure != MPI_SUCCESS)
        status = take_mpi_failure();
    const int nobody = rank_count(comm);
    int first = status == ASHLAR_OK ? nobody : rank_of(comm);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
    if (first == nobody)
        return take_mpi_failure();

    int code = (int)status;
    MPI_Bcast(&code, 1, MPI_INT, first, comm);
    MPI_Bcast(message, MESSAGE_SIZE, MPI_CHAR, first, comm);
    return (ashlar_status)code;
}

ashlar_status agree_on(MPI_Comm comm, const char *origin, const char *what, uint64_t value)
{
    return agree(comm, is_as_on_first_rank(comm, value)
                           ? ASHLAR_OK
                           : BAD_INPUT(origin, "rank %d has another %s than rank 0; every rank must have the same",
                                       rank_of(comm), what));
}
