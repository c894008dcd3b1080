/* Finds points in elements. */
#pragma once

#include "mesh/bounding_box.h"
#include "mesh/mesh.h"

/* It holds the whole element, with some room to spare. */
struct bounding_box element_bounds(const struct mesh *mesh, struct leaf leaf);

/* Collective. It holds the nodes of all elements. */
struct bounding_box mesh_bounds(const struct mesh *mesh);

/* Inverts the element's map. Returns how far outside the reference element the point lies: 0 or less if it is inside,
 * and infinity if it is far away. */
double locate_in_element(const struct mesh *mesh, struct leaf leaf, const double position[3], double reference[3]);
