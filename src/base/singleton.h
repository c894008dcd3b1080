/* For a program that starts MPI itself. */
#pragma once

#include <stdlib.h>

/* Call this before MPI_Init. Open MPI takes 0.2 s to try its network libraries, which a process that no launcher has
 * started cannot use. The variables are those of mpirun, PMIx, PMI, Slurm and Cray's ALPS. */
static inline void skip_networks_if_singleton(void)
{
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_RANK") && !getenv("SLURM_STEP_ID") &&
        !getenv("ALPS_APP_PE"))
        setenv("OMPI_MCA_pml", "ob1", 0);
}
