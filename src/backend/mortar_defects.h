/* The geometry of entropy-stable mortars. See physics/entropy_mortars.h. */
#pragma once

#include "case/config.h"
#include "mesh/mesh.h"

/* Only on a curved face in 3D do the small faces' quadratures of the normal differ from the large one's. */
static inline bool has_mortar_defects(const struct config *config, const struct mesh *mesh)
{
    return config->mortars == MORTARS_ENTROPY_STABLE && mesh->dimension == 3 && !mesh_is_cartesian(mesh);
}

/* defects[node of the large face][component]: the d_j that keep a uniform flow. They follow from the large face alone,
 * as a rank may not know all the small ones. */
void mortar_defects(const struct config *config, const struct mesh *mesh, int32_t mortar, double *defects);
