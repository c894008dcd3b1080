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

/* Lists in order the elements that may touch a box, without a walk over all of them. Start with the box, and call
 * next_element_near until it gives -1. */
struct element_search {
    struct bounding_box box;
    int64_t node; /* in the tree of boxes */
    int32_t next, end;
};

/* The first search after the mesh has been laid out builds the tree. */
ashlar_status start_element_search(struct mesh *mesh, struct bounding_box box, struct element_search *search);
int32_t next_element_near(const struct mesh *mesh, struct element_search *search);
