#pragma once

#include "mesh/mesh.h"

/* Collective, on a mesh that has been planted. The coarsest level, from the base level on, whose elements see a map or
 * a shell much as those of mesh.level do. All finer elements inherit their shapes, so what it misses is lost. */
ashlar_status mesh_coarsest_true_level(const struct mesh *mesh, int *level);
