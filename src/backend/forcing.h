#pragma once

#include "mesh/mesh.h"

/* Whether a source or a boundary that uses t acts on this element. */
static inline bool is_forced(const struct config *config, const struct mesh *mesh, int32_t element)
{
    if (config->source.uses & USES_TIME)
        return true;
    const struct link *links = &mesh->faces.links[element * 2 * mesh->dimension];
    for (int section = 0; section < config->mesh.boundary_count; section++) {
        const struct range slots = mesh->faces.boundaries[section];
        if (!boundary_uses_time(&config->mesh.boundaries[section]))
            continue;
        for (int face = 0; face < 2 * mesh->dimension; face++)
            if (links[face].slot >= slots.first && links[face].slot < slots.first + slots.count)
                return true;
    }
    return false;
}
