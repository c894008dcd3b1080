#include "base/error.h"

#include "base/ranks.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 2048 };

static _Thread_local char message[MESSAGE_SIZE];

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

ashlar_status error_of_first_rank(MPI_Comm comm, ashlar_status status)
{
    const int nobody = rank_count(comm);
    int first = status == ASHLAR_OK ? nobody : rank_of(comm);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
    if (first == nobody)
        return ASHLAR_OK;

    int code = (int)status;
    MPI_Bcast(&code, 1, MPI_INT, first, comm);
    MPI_Bcast(message, MESSAGE_SIZE, MPI_CHAR, first, comm);
    return (ashlar_status)code;
}
