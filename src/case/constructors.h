/* What the public functions of these names do once run/entry.c has checked the processor and their pointers. */
#pragma once

#include "base/error.h"

ashlar_status case_from_text(const char *name, const char *text, ashlar_case **result);
ashlar_status case_read(MPI_Comm comm, const char *path, ashlar_case **result);
