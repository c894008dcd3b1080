/* Gmsh's element types, and the order of their nodes. */
#pragma once

#include "mesh/import/raw_mesh.h"

struct gmsh_type {
    enum shape_kind shape;
    int order, nodes;
};

/* NULL for a number that is not known. */
const struct gmsh_type *gmsh_type_of(int64_t number);

/* For a quadrilateral or a hexahedron: the place in tensor order of each of Gmsh's nodes. An incomplete element has the
 * first of them. */
void gmsh_node_places(const struct gmsh_type *type, int *places);
