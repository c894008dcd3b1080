/* Pictures of a formula on a slice. Both functions are collective. */
#pragma once

#include "run/simulation.h"

/* Refuses a slice that misses the mesh. */
ashlar_status images_check(const ashlar_simulation *simulation);

ashlar_status image_write(ashlar_simulation *simulation, const struct image_config *image, const char *path);
