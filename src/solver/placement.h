/* Where a case runs, and what it may take there. */
#pragma once

#include "solver/backend.h"

struct placement {
    const struct backend_kind *kind;
    backend_constructor *create;
    struct device_info device; /* if the kind has devices */
    struct mesh_budget budget;
};

/* Collective. The ranks on a machine take its GPUs in turn. */
ashlar_status placement_choose(MPI_Comm comm, const struct config *config, struct placement *placement);

/* Sets the budget's bytes per element anew, for a case that has changed. */
void placement_estimate(const struct config *config, struct placement *placement);
