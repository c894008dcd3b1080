/* Pictures of a formula on a slice. Both functions are collective. */
#pragma once

#include "solver/solver.h"

/* Refuses a slice that misses the mesh. */
ashlar_status images_check(const struct solver *solver);

ashlar_status image_write(struct solver *solver, const struct image_config *image, const char *path);
