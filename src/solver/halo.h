/* Moves the backend's packed traces between neighbouring ranks. */
#pragma once

#include "backend/backend.h"

struct halo {
    int count;
    MPI_Request *requests;
};

ashlar_status halo_init(struct halo *halo, struct pool *pool, const struct mesh *mesh);

/* Two channels may be under way at once. */
void halo_start(struct halo *halo, const struct mesh *mesh, struct channel channel);
void halo_finish(struct halo *halo);
