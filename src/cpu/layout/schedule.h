/* The order of the CPU backend's work, chosen so that a stage reads the state from memory once.
 *
 * A batch of interfaces is computed just before the first batch of elements that needs it, while the states on both
 * sides are unchanged and about to be used anyway. Its fluxes take the place of ones that are no longer needed, so
 * they stay in the cache. The viscous fluxes of boundaries count as interfaces here, but keep their places. A batch is
 * inner only if all its elements are. */
#pragma once

#include "backend/backend.h"

struct schedule_step {
    int32_t batch;           /* of elements */
    struct range interfaces; /* in interface_batches: those to compute first */
};

struct schedule {
    struct schedule_step *steps;
    struct range groups[GROUPS]; /* of steps */
    int32_t *interface_batches;
    int32_t *flux_places; /* for each batch of slots */
    int32_t place_count;
};

ashlar_status schedule_create(struct pool *pool, const struct config *config, const struct mesh *mesh, int lanes,
                              struct schedule *schedule);
